// Package bootstrap makes an installation's secrets in the cluster, once. A chart that made them
// would differ from render to render, and lose them in an uninstall.
package bootstrap

import (
	"context"
	"crypto/rand"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/toolquay/toolquay/internal/seal"
	"github.com/toolquay/toolquay/internal/secret"
)

// Platform creates the Secret that holds the master key and the admin token, unless it exists.
func Platform(ctx context.Context, secrets typedcorev1.SecretInterface, name string) error {
	return create(ctx, secrets, name, map[string]string{"master-key": seal.GenerateKey(), "admin-token": secret.New(secret.AdminToken)})
}

// Postgres creates the Secret that holds the bundled database's password, unless it exists. The
// password needs no escaping in a URL.
func Postgres(ctx context.Context, secrets typedcorev1.SecretInterface, name string) error {
	return create(ctx, secrets, name, map[string]string{"password": rand.Text()})
}

func create(ctx context.Context, secrets typedcorev1.SecretInterface, name string, values map[string]string) error {
	_, err := secrets.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app.kubernetes.io/name": "toolquay"}},
		StringData: values,
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create the Secret %s: %w", name, err)
	}
	return nil
}
