package controllers_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/toolquay/toolquay/api/v1alpha1"
)

func TestABundlesStatusFollowsItsMembers(t *testing.T) {
	w := newWorld(t)
	bundle := &v1alpha1.MCPBundle{ObjectMeta: w.meta("desk"), Spec: v1alpha1.MCPBundleSpec{Servers: []v1alpha1.BundleMember{{Name: "notes"}}}}
	cluster.MustCreate(w, bundle)
	awaitReason := func(reason string) {
		w.await(bundle, reason, func() bool {
			ready := meta.FindStatusCondition(bundle.Status.Conditions, v1alpha1.ConditionReady)
			return ready != nil && ready.Reason == reason
		})
	}
	awaitReason("MemberMissing")

	server := w.declare("notes", "image: notes:1, port: %d", w.upstream().port)
	awaitReason("MemberNotReady")
	w.serve(server)
	awaitReason("MembersReady")
	if status := bundle.Status; status.Tools[0].Name != "notes_find_note" || !strings.HasSuffix(status.URL, "/bundles/"+w.namespace+"/desk/mcp") {
		t.Errorf("status = %+v", status)
	}
}
