-- name: InsertEvent :exec
INSERT INTO events (time, tenant, actor, action, target, detail, address)
VALUES (@time, @tenant, @actor, @action, @target, @detail, @address);

-- name: ListEvents :many
SELECT * FROM events
WHERE (@before::bigint = 0 OR id < @before)
  AND (@tenant::text = '' OR tenant = @tenant)
  AND time >= @since
  AND (@actor::text = '' OR lower(actor) = lower(@actor))
  AND starts_with(action, @action::text)
ORDER BY id DESC LIMIT @max_rows;

-- name: SweepEvents :execrows
DELETE FROM events WHERE id IN (SELECT e.id FROM events e WHERE e.time < @before LIMIT @max_rows);
