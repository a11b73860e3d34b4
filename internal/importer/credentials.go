package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Nothing marks a value as secret, so these err towards the Secret, where a plain value does no harm.
var (
	credentialName = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|credential|auth|bearer|cookie|session|signature|webhook|private|dsn|conn(ection)?.?str|(^|[_-])(pat|pw|sig)($|[_-])`)
	credentialText = regexp.MustCompile(`(?i)://[^/\s]*@|(key|token|secret|pass(word)?|pwd|auth(orization)?|sig(nature)?)["']?\s*[=:]|--[\w-]*(key|token|secret|password)\s|\bbearer\s|-----BEGIN|\b(sk|pk|rk|xox.|glpat)[-_]|\b(gh[pousr]|github_pat)_|[0-9a-f]{8}(-[0-9a-f]{4}){3}-`)
	longRun        = regexp.MustCompile(`[A-Za-z0-9+]{16,}`)

	// placeholder matches ${NAME}, ${env:NAME}, ${input:id} and mcporter's $env:NAME.
	placeholder = regexp.MustCompile(`\$\{[^}]+\}|\$env:\w+`)
	withDefault = regexp.MustCompile(`\$\{\w+:-([^}]*)\}`)
	notInKey    = regexp.MustCompile(`\W+`)
)

// resolve fills in the placeholders that need nothing from the client's environment.
func resolve(value string) string {
	value = strings.NewReplacer("${workspaceFolder}", ".", "${workspaceRoot}", ".", "${pathSeparator}", "/", "${/}", "/").Replace(value)
	return withDefault.ReplaceAllString(value, "$1")
}

func isCredential(name, value string) bool {
	return value != "" && (namesCredential(name) || holdsCredential(value))
}

func namesCredential(name string) bool { return credentialName.MatchString(name) }

// holdsCredential counts a placeholder as one: people use them to keep a value out of the file.
func holdsCredential(value string) bool {
	looksRandom := func(run string) bool { return strings.ContainsAny(run, "0123456789") || len(run) >= 32 }
	return credentialText.MatchString(value) || placeholder.MatchString(value) || slices.ContainsFunc(longRun.FindAllString(value, -1), looksRandom)
}

// keep puts a value in the server's Secret.
func (c *conversion) keep(name, value string) *corev1.SecretKeySelector {
	if c.Secret == nil {
		c.Secret = &corev1.Secret{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
			ObjectMeta: metav1.ObjectMeta{Name: c.meta.Name + "-credentials", Namespace: c.meta.Namespace},
			StringData: map[string]string{},
		}
	}
	key := unique(c.taken, cmp.Or(strings.Trim(notInKey.ReplaceAllString(name, "_"), "_"), "VALUE"), "_")
	c.Secret.StringData[key] = value
	for _, unfilled := range placeholder.FindAllString(value, -1) {
		c.note("replace %s in the key %s of the Secret %s", unfilled, key, c.Secret.Name)
	}
	return &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: c.Secret.Name}, Key: key}
}

// variableFor keeps an argument's value, and returns the $(NAME) that stands for it.
func (c *conversion) variableFor(name, value string) string {
	kept := c.keep("ARG_"+strings.ToUpper(strings.TrimLeft(name, "-")), value)
	c.spec.Env = append(c.spec.Env, corev1.EnvVar{Name: kept.Key, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: kept}})
	return "$(" + kept.Key + ")"
}
