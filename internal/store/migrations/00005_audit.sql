-- A record of every call, and totals that outlive the records.

-- +goose Up
-- There is a partition for each UTC day, so that retention is a DROP TABLE. Records name their
-- tenant and user without a foreign key, because they outlive both.
CREATE TABLE audit_records (
    time        timestamptz      NOT NULL,
    id          bigint           NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    username    text             NOT NULL,
    session_id  text             NOT NULL,
    client      text             NOT NULL,
    server      text COLLATE "C" NOT NULL,
    method      text             NOT NULL,
    tool        text COLLATE "C" NOT NULL,
    outcome     text COLLATE "C" NOT NULL,
    duration_us bigint           NOT NULL,
    trace_id    text             NOT NULL,
    approver    text             NOT NULL,
    arguments   text             NOT NULL,
    -- Records arrive out of time order. Whoever follows them goes by this.
    written_by  bigint           NOT NULL DEFAULT pg_current_xact_id()::text::bigint,
    PRIMARY KEY (time, id)
) PARTITION BY RANGE (time);
CREATE INDEX ON audit_records (tenant, time, id);
CREATE INDEX ON audit_records (written_by);
-- Without these, a filter that few records match reads all of a tenant's.
CREATE INDEX ON audit_records (tenant, (lower(username) COLLATE "C"), time, id);
CREATE INDEX ON audit_records (tenant, server, time, id);
CREATE INDEX ON audit_records (tenant, tool, time, id);
CREATE INDEX ON audit_records (tenant, outcome, time, id) WHERE outcome <> 'ok';

-- Strict calls that have been passed on, until their record arrives. It never does if the gateway dies.
CREATE TABLE audit_begun (
    LIKE audit_records INCLUDING DEFAULTS,
    PRIMARY KEY (time, id)
);

-- Each call once. The NOT EXISTS is for a beginning that was given up on, and committed after all.
CREATE VIEW audit_log AS
SELECT * FROM audit_records
UNION ALL
SELECT * FROM audit_begun b WHERE NOT EXISTS (SELECT 1 FROM audit_records r WHERE (r.time, r.id) = (b.time, b.id));

CREATE TABLE usage_daily (
    day     date             NOT NULL,
    tenant  text COLLATE "C" NOT NULL,
    server  text COLLATE "C" NOT NULL,
    tool    text COLLATE "C" NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    calls   bigint           NOT NULL,
    PRIMARY KEY (day, tenant, server, tool, outcome)
);
CREATE INDEX ON usage_daily (tenant, day);

-- For charts, which read one row for each bar and outcome however many tenants and servers there are:
-- an empty tenant or server stands for all. Hours are kept only as long as the records.
CREATE TABLE usage_series (
    step    text COLLATE "C" NOT NULL,
    start   timestamptz      NOT NULL,
    tenant  text COLLATE "C" NOT NULL,
    server  text COLLATE "C" NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    calls   bigint           NOT NULL,
    PRIMARY KEY (step, start, tenant, server, outcome)
);

-- Totals move in the statement that adds the records. A batch that is sent twice fails on the
-- primary key, and so is never counted twice. The order keeps replicas from deadlocking.
--
-- Callers can make up tool names, and daily totals are kept for good. So a tenant's day at a server
-- names at most 100 tools that have not worked, and 2,000 that have. Others count as _OTHER.
-- +goose StatementBegin
CREATE FUNCTION count_usage() RETURNS trigger LANGUAGE plpgsql SET jit = off SET enable_seqscan = off AS $$
BEGIN
    WITH batch AS (
        SELECT (time AT TIME ZONE 'UTC')::date AS day, tenant, server, tool, outcome, count(*) AS calls FROM added
        WHERE method <> 'approvals/decide' OR approver = '' -- a decision is no call
        GROUP BY 1, 2, 3, 4, 5
    ), unnamed AS (
        SELECT day, tenant, server, tool, bool_or(outcome = 'ok') AS worked FROM batch b
        WHERE tool <> '' AND NOT EXISTS (
            SELECT FROM usage_daily u WHERE (u.day, u.tenant, u.server, u.tool) = (b.day, b.tenant, b.server, b.tool)
            OFFSET 0) -- a lookup for each, whatever the table's size was when this was planned
        GROUP BY 1, 2, 3, 4
    ), surplus AS (
        SELECT day, tenant, server, unnest((array_agg(tool ORDER BY tool))[
            CASE WHEN worked THEN 2000 ELSE 100 END + 1 - (SELECT count(*)::int FROM (
                SELECT FROM usage_daily u WHERE (u.day, u.tenant, u.server) = (n.day, n.tenant, n.server) AND u.tool NOT IN ('', '_OTHER')
                GROUP BY u.tool HAVING bool_or(u.outcome = 'ok') = n.worked) named)
            :]) AS tool
        FROM unnamed n GROUP BY day, tenant, server, worked
    )
    INSERT INTO usage_daily AS u
    SELECT day, tenant, server, CASE WHEN (day, tenant, server, tool) IN (TABLE surplus) THEN '_OTHER' ELSE tool END, outcome, sum(calls)
    FROM batch GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
    ON CONFLICT (day, tenant, server, tool, outcome) DO UPDATE SET calls = u.calls + excluded.calls;

    -- No row has both empty, for which every replica would have to queue.
    INSERT INTO usage_series AS u
    SELECT step, date_trunc(step, hour, 'UTC'), coalesce(tenant, ''), coalesce(server, ''), outcome, sum(calls)
    FROM unnest('{hour,day}'::text[]) step, (
        SELECT date_trunc('hour', time, 'UTC') AS hour, tenant, server, outcome, count(*) AS calls FROM added
        WHERE method <> 'approvals/decide' OR approver = ''
        GROUP BY 1, 2, 3, 4) batch
    GROUP BY 1, 2, 5, GROUPING SETS ((tenant, server), (tenant), (server)) ORDER BY 1, 2, 3, 4, 5
    ON CONFLICT (step, start, tenant, server, outcome) DO UPDATE SET calls = u.calls + excluded.calls;

    DELETE FROM audit_begun b USING added a WHERE (a.time, a.id) = (b.time, b.id);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER count_usage AFTER INSERT ON audit_records REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION count_usage();

-- Attaching a table, unlike creating it as a partition, blocks neither readers nor writers.
-- +goose StatementBegin
CREATE FUNCTION add_audit_partition(day date) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    partition text := 'audit_records_' || to_char(day, 'YYYYMMDD');
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('toolquay audit partitions'));
    IF EXISTS (SELECT FROM pg_class WHERE relname = partition AND relnamespace = current_schema()::regnamespace) THEN
        RETURN;
    END IF;
    EXECUTE format('CREATE TABLE %I (LIKE audit_records INCLUDING DEFAULTS)', partition);
    EXECUTE format('ALTER TABLE audit_records ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
        partition, day::timestamp AT TIME ZONE 'UTC', (day + 1)::timestamp AT TIME ZONE 'UTC');
END $$;
-- +goose StatementEnd

-- Dropping a partition makes everyone queue behind whoever is reading, so it soon gives up.
-- +goose StatementBegin
CREATE FUNCTION drop_audit_before(day date) RETURNS void LANGUAGE plpgsql SET lock_timeout = '2s' AS $$
DECLARE
    partition text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('toolquay audit partitions'));
    FOR partition IN
        SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid
        WHERE inhparent = 'audit_records'::regclass AND relname < 'audit_records_' || to_char(day, 'YYYYMMDD')
    LOOP
        EXECUTE format('DROP TABLE %I', partition);
    END LOOP;
    DELETE FROM audit_begun WHERE time < day::timestamp AT TIME ZONE 'UTC';
    DELETE FROM usage_series WHERE step = 'hour' AND start < day::timestamp AT TIME ZONE 'UTC';
END $$;
-- +goose StatementEnd
