-- name: TakeCalls :many
SELECT ordinal::bigint AS ordinal, granted::bigint, total::bigint
FROM take_calls(@ends::timestamptz[], @keys::bytea[], @caps::bigint[], @owed::bigint[], @used::bigint[], @wanted::bigint[], @for_one_call::boolean)
ORDER BY ordinal;

-- name: GetLimitCounter :one
SELECT taken, spent, (updated_at < now() - interval '2 minutes')::boolean AS quiet FROM limit_counters
WHERE ends_at = $1 AND key = $2;

-- name: SweepLimitCounters :exec
DELETE FROM limit_counters WHERE ends_at < $1;
