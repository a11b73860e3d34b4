-- name: ListSigningKeys :many
SELECT * FROM signing_keys ORDER BY generation;

-- name: AddSigningKey :exec
-- Of replicas that race to add one generation, the first wins.
INSERT INTO signing_keys (generation, sealed_key, sealed_by, active_from) VALUES ($1, $2, $3, $4)
ON CONFLICT DO NOTHING;

-- name: ResealSigningKey :exec
UPDATE signing_keys SET sealed_key = $2, sealed_by = $3 WHERE generation = $1;

-- name: DeleteSigningKey :exec
DELETE FROM signing_keys WHERE generation = $1;
