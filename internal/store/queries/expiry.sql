-- Each SweepExpired query deletes one batch of expired rows, passing over those that another replica holds.
-- name: SweepExpiredSessions :execrows
DELETE FROM sessions WHERE id IN (
    SELECT e.id FROM sessions e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredRefreshTokens :execrows
DELETE FROM refresh_tokens WHERE hash IN (
    SELECT e.hash FROM refresh_tokens e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredCodes :execrows
DELETE FROM authorization_codes WHERE hash IN (
    SELECT e.hash FROM authorization_codes e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredBrowserSessions :execrows
DELETE FROM browser_sessions WHERE hash IN (
    SELECT e.hash FROM browser_sessions e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredPendingSignIns :execrows
DELETE FROM pending_sign_ins WHERE hash IN (
    SELECT e.hash FROM pending_sign_ins e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredClientAssertions :execrows
DELETE FROM client_assertions WHERE hash IN (
    SELECT e.hash FROM client_assertions e WHERE e.expires_at < @now::timestamptz LIMIT @max_rows FOR UPDATE SKIP LOCKED);

-- name: SweepExpiredClients :execrows
DELETE FROM clients WHERE source <> 'admin' AND id IN (
    SELECT e.client_id FROM client_descriptions e
    WHERE e.expires_at < @now::timestamptz AND NOT EXISTS (SELECT 1 FROM sessions s WHERE s.client_id = e.client_id)
    LIMIT @max_rows FOR UPDATE SKIP LOCKED);
