{{ include "toolquay.deployment" (dict "root" . "component" "registry" "env" (include "toolquay.adminEnv" .)) }}
---
{{ include "toolquay.backend" (list . "registry") }}
