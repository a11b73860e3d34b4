-- name: CreateUser :one
INSERT INTO users (tenant, email, password_hash, issuer, subject, groups, admin, platform_admin, disabled)
VALUES (@tenant, @email, @password_hash, @issuer, @subject, coalesce(@groups::text[], '{}'), @admin, @platform_admin, @disabled)
RETURNING *;

-- name: GetUser :one
SELECT * FROM users WHERE id = $1;

-- name: LockUser :one
SELECT * FROM users WHERE id = $1 FOR NO KEY UPDATE;

-- name: GetLocalUser :one
SELECT * FROM users WHERE lower(email) = lower(@email) AND issuer = '';

-- A local user and federated ones may share an email.
-- name: FindUsersByEmail :many
SELECT * FROM users WHERE tenant = @tenant AND lower(email) = lower(@email) ORDER BY id LIMIT 2;

-- name: ListUsers :many
SELECT * FROM users
WHERE tenant = @tenant
  AND (lower(email), id) > (lower(@after_email::text), @after_id::uuid)
  AND strpos(lower(email), lower(@search::text)) > 0
  AND (@in_group::text = '' OR @in_group = ANY (groups))
ORDER BY lower(email), id LIMIT @max_rows;

-- name: ListGroups :many
SELECT name::text, count(*)::int AS members FROM users, unnest(groups) name
WHERE tenant = @tenant AND name > @after::text
GROUP BY name ORDER BY name LIMIT @max_rows;

-- name: UpdateUser :one
UPDATE users
SET email = @email, password_hash = @password_hash, groups = coalesce(@groups::text[], '{}'),
    admin = @admin, platform_admin = @platform_admin, disabled = @disabled
WHERE id = @id
RETURNING *;

-- name: DeleteUser :exec
DELETE FROM users WHERE id = $1;
