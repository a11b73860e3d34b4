-- name: ListUsage :many
SELECT * FROM usage_daily
WHERE day >= @after_day::date AND day < @to_day::date
    AND (day, tenant, server, tool, outcome) > (@after_day::date, @after_tenant::text, @after_server::text, @after_tool::text, @after_outcome::text)
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@server::text = '' OR server = @server)
    AND (@tool::text = '' OR tool = @tool)
    AND (@outcome::text = '' OR outcome = @outcome)
ORDER BY day, tenant, server, tool, outcome LIMIT @page_size;

-- name: SumUsageByDay :many
SELECT (day::timestamp AT TIME ZONE 'UTC')::timestamptz AS start, outcome, sum(calls)::bigint AS calls FROM usage_daily
WHERE day >= @from_time::date AND day < @to_time::date
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@server::text = '' OR server = @server)
GROUP BY day, outcome;

-- name: SumUsageByHour :many
SELECT hour AS start, outcome, sum(calls)::bigint AS calls FROM usage_hourly
WHERE hour >= @from_time::timestamptz AND hour < @to_time::timestamptz
    AND (@tenant::text = '' OR tenant = @tenant)
    AND (@server::text = '' OR server = @server)
GROUP BY hour, outcome;
