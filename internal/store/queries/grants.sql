-- name: CreateCode :exec
INSERT INTO authorization_codes (hash, client_id, user_id, redirect_uri, code_challenge, server, scopes, tools, expires_at)
VALUES (@hash, @client_id, @user_id, @redirect_uri, @code_challenge, @server, @scopes, sqlc.narg(tools), @expires_at);

-- GetCode finds a code that has not expired, of a user who is in good standing.
-- name: GetCode :one
SELECT sqlc.embed(c), u.tenant, u.groups, t.labels
FROM authorization_codes c
JOIN users u ON u.id = c.user_id AND NOT u.disabled
JOIN tenants t ON t.name = u.tenant AND NOT t.disabled
WHERE c.hash = @hash AND c.expires_at > @now;

-- UseCode counts one row for one caller only.
-- name: UseCode :execrows
UPDATE authorization_codes SET used_at = @now::timestamptz WHERE hash = @hash AND used_at IS NULL;

-- name: CreateGrant :one
INSERT INTO sessions (id, tenant, user_id, client_id, server, scopes, tools, created_at, expires_at)
VALUES (coalesce(sqlc.narg(id)::uuid, gen_random_uuid()), @tenant, sqlc.narg(user_id), @client_id::text, @server, @scopes,
        sqlc.narg(tools), @created_at, @expires_at::timestamptz)
RETURNING *;

-- name: CreateRefreshToken :exec
INSERT INTO refresh_tokens (hash, session_id, expires_at) VALUES (@hash, @session_id, @expires_at);

-- GetRefreshGrant finds the live session of a token that has not expired, used or not. A query is
-- planned on every call, for PgBouncer's sake, and these subqueries plan much faster than joins.
-- name: GetRefreshGrant :one
SELECT sqlc.embed(s),
       (SELECT u.groups FROM users u WHERE u.id = s.user_id) AS groups,
       (SELECT t.labels FROM tenants t WHERE t.name = s.tenant) AS labels
FROM sessions s
WHERE s.id = (SELECT r.session_id FROM refresh_tokens r WHERE r.hash = @hash AND r.expires_at > @now)
  AND (s.expires_at IS NULL OR s.expires_at > @now)
  AND NOT (SELECT u.disabled FROM users u WHERE u.id = s.user_id)
  AND NOT (SELECT t.disabled FROM tenants t WHERE t.name = s.tenant);

-- RotateRefreshToken adds a successor to a token that is unused, or was first used after grace_from.
-- It locks the session before the token, as a revocation does, so that the two cannot deadlock.
-- name: RotateRefreshToken :execrows
WITH used AS (
    UPDATE refresh_tokens r SET used_at = coalesce(r.used_at, @now::timestamptz)
    WHERE r.hash = @hash AND (r.used_at IS NULL OR r.used_at >= @grace_from::timestamptz)
      AND r.session_id = (SELECT s.id FROM sessions s WHERE s.id = @session_id FOR KEY SHARE)
    RETURNING r.session_id
)
INSERT INTO refresh_tokens (hash, session_id, expires_at)
SELECT @next_hash, used.session_id, @expires_at FROM used;

-- name: GetSessionOfRefreshToken :one
SELECT s.* FROM sessions s JOIN refresh_tokens r ON r.session_id = s.id WHERE r.hash = $1;

-- name: GetSessionOfKey :one
SELECT * FROM sessions WHERE key_hash = $1;

-- name: GetSessionOfAccessToken :one
SELECT * FROM sessions WHERE id = $1;
