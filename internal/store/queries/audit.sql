-- name: BeginAuditRecord :exec
INSERT INTO audit_begun (time, id, tenant, username, session_id, client, server, method, tool, outcome, duration_us, trace_id, approver, arguments)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, 'pending', 0, $10, $11, $12);

-- name: AddAuditPartition :exec
SELECT add_audit_partition(@day::date);

-- name: DropAuditBefore :exec
SELECT drop_audit_before(@day::date);

-- name: ListAuditRecords :many
-- Newest first. Statements are planned with their values, so a filter that is empty costs nothing.
SELECT * FROM audit_log
WHERE time >= @from_time::timestamptz AND time <= @before_time::timestamptz AND (time, id) < (@before_time::timestamptz, @before_id::bigint)
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@username::text = '' OR lower(username) = lower(@username))
    AND (@session_id::text = '' OR session_id = @session_id)
    AND (@server::text = '' OR server = @server)
    AND (@method::text = '' OR method = @method)
    AND (@tool::text = '' OR tool = @tool)
    AND (@outcome::text = '' OR outcome = @outcome)
ORDER BY time DESC, id DESC LIMIT @page_size;

-- name: AuditHorizon :one
-- Every transaction below this has ended, so no record will turn up behind it.
SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint;

-- name: FollowAuditRecords :many
-- In the order of arrival.
SELECT * FROM audit_records
WHERE written_by >= @after_writer::bigint AND written_by < @horizon::bigint AND (written_by, id) > (@after_writer::bigint, @after_id::bigint)
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@username::text = '' OR lower(username) = lower(@username))
    AND (@session_id::text = '' OR session_id = @session_id)
    AND (@server::text = '' OR server = @server)
    AND (@method::text = '' OR method = @method)
    AND (@tool::text = '' OR tool = @tool)
    AND (@outcome::text = '' OR outcome = @outcome)
ORDER BY written_by, id LIMIT @page_size;
