-- name: ListUsage :many
SELECT * FROM usage_daily
WHERE day >= @from_day::date AND day >= @after_day::date AND day < @to_day::date
    AND (day, tenant, server, tool, outcome) > (@after_day::date, @after_tenant::text, @after_server::text, @after_tool::text, @after_outcome::text)
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@server::text = '' OR server = @server)
    AND (@tool::text = '' OR tool = @tool)
    AND (@outcome::text = '' OR outcome = @outcome)
ORDER BY day, tenant, server, tool, outcome LIMIT @max_rows;

-- name: SumUsage :many
WITH totals AS (
    SELECT h.hour AS start, h.tenant, h.server, h.outcome, h.calls FROM usage_hourly h
    WHERE @hourly::boolean AND h.hour >= @from_time::timestamptz AND h.hour < @to_time::timestamptz
    UNION ALL
    SELECT d.day::timestamp AT TIME ZONE 'UTC', d.tenant, d.server, d.outcome, d.calls FROM usage_daily d
    WHERE NOT @hourly::boolean
        AND d.day >= timezone('UTC', @from_time::timestamptz)::date AND d.day < timezone('UTC', @to_time::timestamptz)::date
)
SELECT start, outcome, sum(calls)::bigint AS calls FROM totals
WHERE (@tenant::text = '' OR totals.tenant = @tenant) AND (@server::text = '' OR totals.server = @server)
GROUP BY start, outcome;
