package controllers_test

import (
	"fmt"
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

func TestABundlesStatusHoldsTwoHundredToolsAndAHundredWarnings(t *testing.T) {
	w := newWorld(t)
	for name, count := range map[string]int{"a.b": 101, "a-b": 101, "c": 100} {
		others := make([]string, count-1)
		for i := range others {
			others[i] = fmt.Sprint("find_", i)
		}
		server := w.declare(name, "image: notes:1, port: %d", w.upstream(others...).port)
		w.serve(server)
		w.await(server, "its tools", func() bool { return int(server.Status.ToolCount) == count })
	}
	bundleOf := func(name, first, second string) *v1alpha1.MCPBundle {
		bundle := &v1alpha1.MCPBundle{ObjectMeta: w.meta(name), Spec: v1alpha1.MCPBundleSpec{Servers: []v1alpha1.BundleMember{{Name: first}, {Name: second}}}}
		cluster.MustCreate(w, bundle)
		return bundle
	}
	large, colliding := bundleOf("large", "a-b", "c"), bundleOf("colliding", "a-b", "a.b")
	w.await(large, "200 of 201 tools", func() bool { return large.Status.ToolCount == 201 && len(large.Status.Tools) == 200 })
	w.await(colliding, "100 of 101 warnings", func() bool { return len(colliding.Status.Warnings) == 100 })
}
