SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.add_audit_partition(day date) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.count_usage() RETURNS trigger
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET enable_seqscan TO 'off'
    AS $$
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
CREATE FUNCTION public.drop_audit_before(day date) RETURNS void
    LANGUAGE plpgsql
    SET lock_timeout TO '2s'
    AS $$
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
CREATE FUNCTION public.end_sessions() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_TABLE_NAME = 'tenants' THEN
        DELETE FROM sessions WHERE tenant = NEW.name;
    ELSE
        DELETE FROM sessions WHERE user_id = NEW.id;
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.end_sign_ins() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_TABLE_NAME = 'tenants' THEN
        DELETE FROM browser_sessions b USING users u WHERE u.id = b.user_id AND u.tenant = NEW.name;
        DELETE FROM authorization_codes c USING users u WHERE u.id = c.user_id AND u.tenant = NEW.name;
    ELSE
        DELETE FROM browser_sessions WHERE user_id = NEW.id;
        DELETE FROM authorization_codes WHERE user_id = NEW.id;
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.log_access_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    change_kind text := TG_ARGV[0];
    change_subject text;
BEGIN
    IF change_kind = 'tenant' THEN
        change_subject := OLD.name;
    ELSE
        change_subject := OLD.id;
    END IF;
    PERFORM pg_advisory_xact_lock(hashtext('toolquay access_changes'));
    INSERT INTO access_changes (id, kind, subject)
    SELECT id + 1, change_kind, change_subject FROM access_changes ORDER BY id DESC LIMIT 1;
    RETURN NULL;
END $$;
CREATE FUNCTION public.take_calls(ends timestamp with time zone[], keys bytea[], caps bigint[], owed bigint[], used bigint[], wanted bigint[], for_one_call boolean) RETURNS TABLE(ordinal bigint, granted bigint, total bigint)
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
BEGIN
    -- Make or lock the rows, all replicas in the same order.
    INSERT INTO limit_counters (ends_at, key) SELECT * FROM unnest(ends, keys) ORDER BY 1, 2
    ON CONFLICT (ends_at, key) DO UPDATE SET taken = 0 WHERE false;
    RETURN QUERY
    WITH asked AS (
        SELECT r.*, c.*, greatest(r.cap - c.taken - r.debt, 0) AS room
        FROM unnest(ends, keys, caps, owed, used, wanted) WITH ORDINALITY r (ends_at, key, cap, debt, calls, want, n),
        LATERAL (SELECT taken, spent FROM limit_counters WHERE (ends_at, key) = (r.ends_at, r.key) LIMIT 1) c
    ), shared AS (
        SELECT *, CASE WHEN for_one_call AND min(room) OVER () = 0 THEN 0 ELSE least(want, (room + 1) / 2) END AS share
        FROM asked
    ), booked AS (
        INSERT INTO limit_counters (ends_at, key, taken, spent)
        SELECT ends_at, key, taken + debt + share, spent + calls + CASE WHEN for_one_call THEN share ELSE 0 END FROM shared
        ON CONFLICT (ends_at, key) DO UPDATE SET taken = excluded.taken, spent = excluded.spent, updated_at = now()
    )
    SELECT n, share, taken + debt + share FROM shared;
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.access_changes (
    id bigint NOT NULL,
    kind text NOT NULL,
    subject text NOT NULL,
    logged_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    CONSTRAINT access_changes_kind_check CHECK ((kind = ANY (ARRAY['start'::text, 'revocation'::text, 'session'::text, 'user'::text, 'tenant'::text])))
);
CREATE TABLE public.approvals (
    id text NOT NULL,
    tenant text NOT NULL,
    subject text NOT NULL,
    call_hash bytea NOT NULL,
    username text NOT NULL,
    user_id text NOT NULL,
    session_id text NOT NULL,
    client text NOT NULL,
    server text NOT NULL,
    tool text NOT NULL,
    arguments bytea NOT NULL,
    groups text[] NOT NULL,
    state text DEFAULT 'pending'::text NOT NULL,
    decided_by text DEFAULT ''::text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    CONSTRAINT approvals_state_check CHECK ((state = ANY (ARRAY['pending'::text, 'approved'::text, 'denied'::text, 'used'::text])))
);
CREATE TABLE public.audit_begun (
    "time" timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    username text NOT NULL,
    session_id text NOT NULL,
    client text NOT NULL,
    server text NOT NULL COLLATE pg_catalog."C",
    method text NOT NULL,
    tool text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    duration_us bigint NOT NULL,
    trace_id text NOT NULL,
    approver text NOT NULL,
    arguments text NOT NULL,
    written_by bigint DEFAULT ((pg_current_xact_id())::text)::bigint NOT NULL
);
CREATE TABLE public.audit_records (
    "time" timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    username text NOT NULL,
    session_id text NOT NULL,
    client text NOT NULL,
    server text NOT NULL COLLATE pg_catalog."C",
    method text NOT NULL,
    tool text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    duration_us bigint NOT NULL,
    trace_id text NOT NULL,
    approver text NOT NULL,
    arguments text NOT NULL,
    written_by bigint DEFAULT ((pg_current_xact_id())::text)::bigint NOT NULL
)
PARTITION BY RANGE ("time");
CREATE VIEW public.audit_log AS
 SELECT audit_records."time",
    audit_records.id,
    audit_records.tenant,
    audit_records.username,
    audit_records.session_id,
    audit_records.client,
    audit_records.server,
    audit_records.method,
    audit_records.tool,
    audit_records.outcome,
    audit_records.duration_us,
    audit_records.trace_id,
    audit_records.approver,
    audit_records.arguments,
    audit_records.written_by
   FROM public.audit_records
UNION ALL
 SELECT b."time",
    b.id,
    b.tenant,
    b.username,
    b.session_id,
    b.client,
    b.server,
    b.method,
    b.tool,
    b.outcome,
    b.duration_us,
    b.trace_id,
    b.approver,
    b.arguments,
    b.written_by
   FROM public.audit_begun b
  WHERE (NOT (EXISTS ( SELECT 1
           FROM public.audit_records r
          WHERE ((r."time" = b."time") AND (r.id = b.id)))));
CREATE TABLE public.audit_records_20261226 (
    "time" timestamp with time zone NOT NULL,
    id bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    username text NOT NULL,
    session_id text NOT NULL,
    client text NOT NULL,
    server text NOT NULL COLLATE pg_catalog."C",
    method text NOT NULL,
    tool text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    duration_us bigint NOT NULL,
    trace_id text NOT NULL,
    approver text NOT NULL,
    arguments text NOT NULL,
    written_by bigint DEFAULT ((pg_current_xact_id())::text)::bigint NOT NULL
);
CREATE TABLE public.authorization_codes (
    hash bytea NOT NULL,
    client_id text NOT NULL,
    user_id uuid NOT NULL,
    session_id uuid DEFAULT gen_random_uuid() NOT NULL,
    redirect_uri text NOT NULL,
    code_challenge text NOT NULL,
    server text NOT NULL,
    scopes text[] NOT NULL,
    tools text[],
    used_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.browser_sessions (
    hash bytea NOT NULL,
    user_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.client_assertions (
    hash bytea NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.client_descriptions (
    client_id text NOT NULL,
    jwks_uri text NOT NULL,
    jwks text NOT NULL,
    fresh_until timestamp with time zone NOT NULL,
    good_until timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.clients (
    id text NOT NULL,
    tenant text,
    source text NOT NULL,
    name text NOT NULL,
    secret_hash text DEFAULT ''::text NOT NULL,
    redirect_uris text[] DEFAULT '{}'::text[] NOT NULL,
    grant_types text[] NOT NULL,
    allow_no_pkce boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT clients_source_check CHECK ((source = ANY (ARRAY['admin'::text, 'registration'::text, 'document'::text])))
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    "time" timestamp with time zone NOT NULL,
    tenant text NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail text NOT NULL,
    address text NOT NULL
);
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.example_orders (
    tenant text NOT NULL,
    id text NOT NULL,
    item text NOT NULL,
    status text NOT NULL,
    amount_cents bigint NOT NULL,
    currency text NOT NULL,
    days integer NOT NULL,
    custom boolean NOT NULL,
    CONSTRAINT example_orders_amount_cents_check CHECK ((amount_cents >= 0)),
    CONSTRAINT example_orders_days_check CHECK ((days >= 0)),
    CONSTRAINT example_orders_id_check CHECK ((id = upper(id))),
    CONSTRAINT example_orders_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'shipped'::text, 'delivered'::text]))),
    CONSTRAINT example_orders_tenant_check CHECK ((tenant <> ''::text))
);
CREATE TABLE public.example_refund_tickets (
    tenant text NOT NULL,
    order_id text NOT NULL,
    id text NOT NULL,
    refund_cents bigint NOT NULL,
    reason text NOT NULL,
    opened_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.goose_db_version (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.goose_db_version ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.goose_db_version_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.identity_providers (
    name text NOT NULL,
    tenant text,
    issuer text NOT NULL,
    client_id text NOT NULL,
    sealed_client_secret bytea NOT NULL,
    domains text[] DEFAULT '{}'::text[] NOT NULL,
    tenant_claim text DEFAULT ''::text NOT NULL,
    groups_claim text DEFAULT ''::text NOT NULL,
    create_tenants boolean DEFAULT false NOT NULL,
    configured boolean DEFAULT false NOT NULL,
    vetted boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.limit_counters (
    ends_at timestamp with time zone NOT NULL,
    key bytea NOT NULL,
    taken bigint DEFAULT 0 NOT NULL,
    spent bigint DEFAULT 0 NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.pending_sign_ins (
    hash bytea NOT NULL,
    provider text NOT NULL,
    next text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.refresh_tokens (
    hash bytea NOT NULL,
    session_id uuid NOT NULL,
    used_at timestamp with time zone,
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='90');
CREATE TABLE public.sessions (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    tenant text NOT NULL,
    user_id uuid,
    client_id text,
    key_hash bytea,
    key_name text DEFAULT ''::text NOT NULL,
    server text NOT NULL,
    scopes text[] NOT NULL,
    tools text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    expires_at timestamp with time zone,
    CONSTRAINT sessions_check CHECK (((client_id IS NULL) <> (key_hash IS NULL)))
);
CREATE TABLE public.signing_keys (
    generation integer NOT NULL,
    sealed_key bytea NOT NULL,
    sealed_by bytea NOT NULL,
    active_from timestamp with time zone NOT NULL
);
CREATE TABLE public.tenant_domains (
    domain text NOT NULL,
    tenant text NOT NULL,
    CONSTRAINT tenant_domains_domain_check CHECK ((domain = lower(domain)))
);
CREATE TABLE public.tenants (
    name text NOT NULL,
    labels jsonb DEFAULT '{}'::jsonb NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.usage_daily (
    day date NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    server text NOT NULL COLLATE pg_catalog."C",
    tool text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL
);
CREATE TABLE public.usage_series (
    step text NOT NULL COLLATE pg_catalog."C",
    start timestamp with time zone NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    server text NOT NULL COLLATE pg_catalog."C",
    outcome text NOT NULL COLLATE pg_catalog."C",
    calls bigint NOT NULL
);
CREATE TABLE public.users (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    tenant text NOT NULL,
    email text NOT NULL,
    password_hash text DEFAULT ''::text NOT NULL,
    issuer text DEFAULT ''::text NOT NULL,
    subject text DEFAULT ''::text NOT NULL,
    groups text[] DEFAULT '{}'::text[] NOT NULL,
    admin boolean DEFAULT false NOT NULL,
    platform_admin boolean DEFAULT false NOT NULL,
    disabled boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT users_check CHECK (((issuer = ''::text) OR (password_hash = ''::text)))
);
ALTER TABLE ONLY public.audit_records ATTACH PARTITION public.audit_records_20261226 FOR VALUES FROM ('2026-12-26 00:00:00+00') TO ('2026-12-27 00:00:00+00');
INSERT INTO public.access_changes VALUES (0, 'start', '', '2026-12-26 12:03:40.782752+00');
INSERT INTO public.access_changes VALUES (1, 'tenant', 'acme', '2026-12-26 12:03:41.103591+00');
INSERT INTO public.access_changes VALUES (2, 'tenant', 'closed', '2026-12-26 12:03:41.107377+00');
INSERT INTO public.access_changes VALUES (3, 'revocation', 'a2a1ee52-3a1d-45e5-8db5-997afa51496c', '2026-12-26 12:03:41.261888+00');
INSERT INTO public.approvals VALUES ('JELBZKS3PQPVSHNRVAD5OVPB2C', 'acme', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', '\x11d69e5b8c387f6b881588b140962f8c8908b23ef0e86bdf8ec1ac206023c88f', 'support@acme.example', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'calc_refund', '\x7b226f726465725f6964223a224f52442d31303031222c22726561736f6e223a22497420617272697665642062726f6b656e3a20e7a0b4e68d9f227d', '{}', 'approved', 'support@acme.example', '2026-12-26 12:03:41.428946+00', '2026-12-29 12:03:41.456924+00');
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.436017+00', -8841665127617471298, 'acme', 'support@acme.example', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'approvals/decide', 'calc_refund', 'pending', 0, '', 'support@acme.example', '{"order_id":"ORD-1001","reason":"It arrived broken: 破损"}', 759);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.412551+00', 2417494059118395291, 'acme', '54a2e283-39aa-4add-902f-484dd239a548', '54a2e283-39aa-4add-902f-484dd239a548', '', 'default/weather', 'tools/call', 'get_weather', 'ok', 3847, '595d04234edd92acfab2dac7d31f0bb7', '', '', 762);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.416722+00', 2417494059118395290, 'acme', 'support@acme.example', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'ok', 7126, 'd8771325bc9afda20d601582f260a3b1', '', '{"order_id":"ORD-1001"}', 762);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.424344+00', 2417494059118395292, 'acme', 'support@acme.example', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'ok', 2154, 'b7a47957f4012c148245e225dd99be18', '', '{"order_id":"ORD-1001"}', 762);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.426972+00', 2417494059118395293, 'acme', 'support@acme.example', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'limited', 85, '8f0ef1d3dad875c64c9a9a3c52a5f95e', '', '{"order_id":"ORD-1001"}', 762);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 12:03:41.42728+00', 2417494059118395294, 'acme', 'support@acme.example', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'mcp-client', 'default/shop', 'tools/call', 'calc_refund', 'pending', 3844, 'b183253ea4fb7e89338648f83509db71', '', '{"order_id":"ORD-1001","reason":"It arrived broken: 破损"}', 762);
INSERT INTO public.authorization_codes VALUES ('\x622c50051d4700e6635afb24370391ab0693286ae3a00d6cc0bb7c5315d3e15b', 'mcp-client', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', 'debb529c-84c4-4ae1-b075-6b92054e90ca', 'http://localhost:3000/callback', '', 'default/shop', '{read:orders,write:refunds}', NULL, '2026-12-26 12:03:41.385524+00', '2026-12-26 12:13:41.346835+00');
INSERT INTO public.browser_sessions VALUES ('\xbee65a9a6a2bf824259a2915ff344c93e0cb9b7fb5389281b38c3f3d594ea798', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', '2026-12-29 12:03:41.456924+00');
INSERT INTO public.client_descriptions VALUES ('AJDKBBAFXOP4GUPDGOCVWUTOZF', '', '', '0001-01-01 00:00:00+00', '0001-01-01 00:00:00+00', '2026-12-29 12:03:41.456924+00');
INSERT INTO public.clients VALUES ('ad42f50c-0d66-42c2-a372-e3b76bb49263', 'acme', 'admin', 'Nightly job', '$sha256$Fz6yF2eOlsiAZV8Wn2L5OjqEAcJD5z05dgnv67cDcj4', '{}', '{client_credentials}', false, '2026-12-26 12:03:41.240649+00');
INSERT INTO public.clients VALUES ('AJDKBBAFXOP4GUPDGOCVWUTOZF', NULL, 'registration', 'Editor', '$sha256$Q11ZlrOsH7bsnCz1R02fbP0l5is0E8tl+vcUu88jxI8', '{http://localhost:3000/callback}', '{authorization_code}', false, '2026-12-26 12:03:41.243808+00');
INSERT INTO public.clients VALUES ('mcp-client', NULL, 'admin', 'Demo client', '$argon2id$v=19$m=19456,t=2,p=1$wwqRmE3/ZOhw/paMAiyFew$Drem2U70UOfU+uC5VnVDMJNDK7a7JOT5F1u4rzGXMtA', '{http://localhost:3000/callback}', '{authorization_code,refresh_token}', true, '2026-12-26 12:03:40.934512+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-26 12:03:41.101462+00', 'acme', 'admin-token', 'tenant.update', 'acme', 'domains, labels', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-26 12:03:41.10682+00', 'closed', 'admin-token', 'tenant.create', 'closed', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-26 12:03:41.175458+00', 'acme', 'admin-token', 'user.create', 'support@acme.example', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-26 12:03:41.226498+00', 'acme', 'admin-token', 'user.create', 'former@acme.example', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-26 12:03:41.233069+00', 'acme', 'admin-token', 'idp.create', 'acme-login', 'https://login.acme.example', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-26 12:03:41.242206+00', 'acme', 'admin-token', 'client.create', 'ad42f50c-0d66-42c2-a372-e3b76bb49263', 'Nightly job', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-26 12:03:41.252742+00', 'acme', 'admin-token', 'key.create', '54a2e283-39aa-4add-902f-484dd239a548', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-26 12:03:41.256128+00', 'acme', 'admin-token', 'key.create', 'b8ea4f60-f013-44ed-8653-863d22a715e7', 'default/weather, support@acme.example', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-26 12:03:41.257767+00', 'acme', 'admin-token', 'key.create', '0de3f4bc-d19e-4d1e-8142-5efb353c79fa', 'bundles/default/support, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-26 12:03:41.259008+00', 'acme', 'admin-token', 'key.create', 'a2a1ee52-3a1d-45e5-8db5-997afa51496c', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-26 12:03:41.261336+00', 'acme', 'admin-token', 'key.delete', 'a2a1ee52-3a1d-45e5-8db5-997afa51496c', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-26 12:03:41.337819+00', 'acme', 'support@acme.example', 'signin.ok', 'password', '', '127.0.0.1');
INSERT INTO public.example_orders VALUES ('default', 'ORD-1001', 'Wireless headphones', 'shipped', 19900, 'CNY', 2, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1002', 'Desk lamp', 'pending', 8850, 'CNY', 0, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1003', 'Electric kettle', 'delivered', 30000, 'CNY', 73, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1004', 'Engraved fountain pen', 'delivered', 52000, 'CNY', 3, true);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1001', 'Wireless headphones', 'shipped', 19900, 'CNY', 2, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1002', 'Desk lamp', 'pending', 8850, 'CNY', 0, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1003', 'Electric kettle', 'delivered', 30000, 'CNY', 73, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1004', 'Engraved fountain pen', 'delivered', 52000, 'CNY', 3, true);
INSERT INTO public.example_orders VALUES ('globex', 'ORD-2001', 'Standing desk', 'shipped', 129900, 'CNY', 1, false);
INSERT INTO public.goose_db_version VALUES (1, 0, true, '2026-12-26 12:03:40.743747');
INSERT INTO public.goose_db_version VALUES (2, 1, true, '2026-12-26 12:03:40.750172');
INSERT INTO public.goose_db_version VALUES (3, 2, true, '2026-12-26 12:03:40.779286');
INSERT INTO public.goose_db_version VALUES (4, 3, true, '2026-12-26 12:03:40.789528');
INSERT INTO public.goose_db_version VALUES (5, 4, true, '2026-12-26 12:03:40.808907');
INSERT INTO public.goose_db_version VALUES (6, 5, true, '2026-12-26 12:03:40.811676');
INSERT INTO public.goose_db_version VALUES (7, 6, true, '2026-12-26 12:03:40.825267');
INSERT INTO public.goose_db_version VALUES (8, 7, true, '2026-12-26 12:03:40.828359');
INSERT INTO public.identity_providers VALUES ('acme-login', 'acme', 'https://login.acme.example', 'toolquay', '\x0d1d97f0dd91125548d543da682bc2a22e91a44be7657ddcd9a3f61099e66918e6bbd85f66e0344b0053a46eb0118152bd74f08a419ec6c173a2039685a4f12c52', '{sso.acme.example}', '', 'roles', false, false, true, '2026-12-26 12:03:41.230684+00');
INSERT INTO public.limit_counters VALUES ('2027-01-01 00:00:00+00', '\x8b91012f51750fd02d180ad17aaf55cc', 2, 2, '2026-12-26 12:03:41.424569+00');
INSERT INTO public.limit_counters VALUES ('2026-12-26 12:04:00+00', '\xd8257b18b73143d67f9f7f35d3895400', 1, 1, '2026-12-26 12:03:41.460376+00');
INSERT INTO public.refresh_tokens VALUES ('\xe28584a8b429486c61a8f815d703232cbf3720d57641a774095a7f07766fc7f8', 'debb529c-84c4-4ae1-b075-6b92054e90ca', NULL, '2027-01-25 12:03:41.385524+00');
INSERT INTO public.sessions VALUES ('3f605e67-1896-4395-b7bc-f25cbd26902a', 'acme', '69938723-d701-49a3-96f6-1e7a414310b8', NULL, '\x301b852e4dbd7c0ecf9aa1b4599b695a577ee8941a27c322dd8e014dfa90f763', 'demo', 'default/weather', '{read:weather}', NULL, '2026-12-26 12:03:40.945462+00', NULL);
INSERT INTO public.sessions VALUES ('54a2e283-39aa-4add-902f-484dd239a548', 'acme', NULL, NULL, '\x07bdd7a8f0bcf754c534e7ea588a71379ae40cba08203268f73d26820b41d7c8', 'Reports', 'default/weather', '{read:weather}', NULL, '2026-12-26 12:03:41.252264+00', NULL);
INSERT INTO public.sessions VALUES ('b8ea4f60-f013-44ed-8653-863d22a715e7', 'acme', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', NULL, '\xf4d066aeacd1ee36fe77dafd8ed6b6b997731a30d5df2c3ffb5aa3a3f6360921', '', 'default/weather', '{read:weather}', '{get_weather}', '2026-12-26 12:03:41.255081+00', '2027-01-25 12:03:41.255081+00');
INSERT INTO public.sessions VALUES ('0de3f4bc-d19e-4d1e-8142-5efb353c79fa', 'acme', NULL, NULL, '\x48c53118ee1e6ac8751e7b5d21a867861233ae4456325122c25e551245e315c7', '', 'bundles/default/support', '{shop/read:orders,weather/read:weather}', NULL, '2026-12-26 12:03:41.257492+00', NULL);
INSERT INTO public.sessions VALUES ('debb529c-84c4-4ae1-b075-6b92054e90ca', 'acme', '61cc9d12-776e-408e-b1a9-4d2238dc1fad', 'mcp-client', NULL, '', 'default/shop', '{read:orders,write:refunds}', NULL, '2026-12-26 12:03:41.385524+00', '2027-03-26 12:03:41.385524+00');
INSERT INTO public.signing_keys VALUES (1, '\x32697415ff59904a9536176b17a289eaa76fe01fc9a816fe09ea432f60aeb59e18faf8c01afaf7fbccc06f472f54552809af9b73d83d455cff49e7e425c45b26d683a60840b1fdba', '\x4c5690883e1e8c346cb23f023e1febb8b2988f587fc4ddd936213925d9852843', '2026-12-26 12:03:40.833922+00');
INSERT INTO public.tenant_domains VALUES ('sso.acme.example', 'acme');
INSERT INTO public.tenants VALUES ('default', '{}', false, '2026-12-26 12:03:40.750172+00');
INSERT INTO public.tenants VALUES ('globex', '{}', false, '2026-12-26 12:03:40.934512+00');
INSERT INTO public.tenants VALUES ('acme', '{"plan": "pro"}', false, '2026-12-26 12:03:40.934512+00');
INSERT INTO public.tenants VALUES ('closed', '{}', true, '2026-12-26 12:03:41.104987+00');
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'calc_refund', 'pending', 1);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'query_order', 'limited', 1);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'query_order', 'ok', 2);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/weather', 'get_weather', 'ok', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', '', 'default/shop', 'limited', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', '', 'default/shop', 'ok', 2);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', '', 'default/shop', 'pending', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', '', 'default/weather', 'ok', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', '', 'limited', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', '', 'ok', 3);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', '', 'pending', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', 'default/shop', 'limited', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', 'default/shop', 'ok', 2);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', 'default/shop', 'pending', 1);
INSERT INTO public.usage_series VALUES ('day', '2026-12-26 00:00:00+00', 'acme', 'default/weather', 'ok', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', '', 'default/shop', 'limited', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', '', 'default/shop', 'ok', 2);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', '', 'default/shop', 'pending', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', '', 'default/weather', 'ok', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', '', 'limited', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', '', 'ok', 3);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', '', 'pending', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', 'default/shop', 'limited', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', 'default/shop', 'ok', 2);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', 'default/shop', 'pending', 1);
INSERT INTO public.usage_series VALUES ('hour', '2026-12-26 12:00:00+00', 'acme', 'default/weather', 'ok', 1);
INSERT INTO public.users VALUES ('61cc9d12-776e-408e-b1a9-4d2238dc1fad', 'acme', 'support@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$OAL0RSDGUNh9g9r3VW3OHw$QNg9khvCw6ooyqbcxVI8w16fVu1jZ1PPlZLHgdXrCQY', '', '', '{support}', true, false, false, '2026-12-26 12:03:41.174286+00');
INSERT INTO public.users VALUES ('a71ba743-d634-4149-a024-c7888d7eed8b', 'acme', 'former@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$xZ5zkMsGSnq0mPYByXaFgw$fl3v9Aikhh+oviUxxrlcOMFHfs3tED5cT5ZQX9gwJW0', '', '', '{}', false, false, true, '2026-12-26 12:03:41.225573+00');
INSERT INTO public.users VALUES ('69938723-d701-49a3-96f6-1e7a414310b8', 'acme', 'demo@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$wwqRmE3/ZOhw/paMAiyFew$Drem2U70UOfU+uC5VnVDMJNDK7a7JOT5F1u4rzGXMtA', '', '', '{}', true, false, false, '2026-12-26 12:03:40.934512+00');
INSERT INTO public.users VALUES ('39641692-4775-4ddd-94c8-869dcf0ef7a0', 'globex', 'demo@globex.example', '$argon2id$v=19$m=19456,t=2,p=1$wwqRmE3/ZOhw/paMAiyFew$Drem2U70UOfU+uC5VnVDMJNDK7a7JOT5F1u4rzGXMtA', '', '', '{}', true, false, false, '2026-12-26 12:03:40.934512+00');
INSERT INTO public.users VALUES ('86bbd951-571c-4027-8bb5-c6cd3b206cb1', 'default', 'admin@platform.example', '$argon2id$v=19$m=19456,t=2,p=1$wwqRmE3/ZOhw/paMAiyFew$Drem2U70UOfU+uC5VnVDMJNDK7a7JOT5F1u4rzGXMtA', '', '', '{}', false, true, false, '2026-12-26 12:03:40.934512+00');
SELECT pg_catalog.setval('public.events_id_seq', 12, true);
SELECT pg_catalog.setval('public.goose_db_version_id_seq', 8, true);
ALTER TABLE ONLY public.access_changes
    ADD CONSTRAINT access_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit_begun
    ADD CONSTRAINT audit_begun_pkey PRIMARY KEY ("time", id);
ALTER TABLE ONLY public.audit_records
    ADD CONSTRAINT audit_records_pkey PRIMARY KEY ("time", id);
ALTER TABLE ONLY public.audit_records_20261226
    ADD CONSTRAINT audit_records_20261226_pkey PRIMARY KEY ("time", id);
ALTER TABLE ONLY public.authorization_codes
    ADD CONSTRAINT authorization_codes_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.browser_sessions
    ADD CONSTRAINT browser_sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.client_assertions
    ADD CONSTRAINT client_assertions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.client_descriptions
    ADD CONSTRAINT client_descriptions_pkey PRIMARY KEY (client_id);
ALTER TABLE ONLY public.clients
    ADD CONSTRAINT clients_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.example_orders
    ADD CONSTRAINT example_orders_pkey PRIMARY KEY (tenant, id);
ALTER TABLE ONLY public.example_refund_tickets
    ADD CONSTRAINT example_refund_tickets_pkey PRIMARY KEY (tenant, order_id);
ALTER TABLE ONLY public.goose_db_version
    ADD CONSTRAINT goose_db_version_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.identity_providers
    ADD CONSTRAINT identity_providers_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.limit_counters
    ADD CONSTRAINT limit_counters_pkey PRIMARY KEY (ends_at, key);
ALTER TABLE ONLY public.pending_sign_ins
    ADD CONSTRAINT pending_sign_ins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.refresh_tokens
    ADD CONSTRAINT refresh_tokens_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_key_hash_key UNIQUE (key_hash);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (generation);
ALTER TABLE ONLY public.tenant_domains
    ADD CONSTRAINT tenant_domains_pkey PRIMARY KEY (domain);
ALTER TABLE ONLY public.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.usage_daily
    ADD CONSTRAINT usage_daily_pkey PRIMARY KEY (day, tenant, server, tool, outcome);
ALTER TABLE ONLY public.usage_series
    ADD CONSTRAINT usage_series_pkey PRIMARY KEY (step, start, tenant, server, outcome);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE INDEX approvals_expires_at_idx ON public.approvals USING btree (expires_at);
CREATE INDEX approvals_subject_expires_at_idx ON public.approvals USING btree (subject, expires_at);
CREATE INDEX approvals_tenant_created_at_idx ON public.approvals USING btree (tenant, created_at);
CREATE INDEX audit_records_tenant_lower_time_id_idx ON ONLY public.audit_records USING btree (tenant, lower(username) COLLATE "C", "time", id);
CREATE INDEX audit_records_20261226_tenant_lower_time_id_idx ON public.audit_records_20261226 USING btree (tenant, lower(username) COLLATE "C", "time", id);
CREATE INDEX audit_records_tenant_outcome_time_id_idx ON ONLY public.audit_records USING btree (tenant, outcome, "time", id) WHERE (outcome <> 'ok'::text);
CREATE INDEX audit_records_20261226_tenant_outcome_time_id_idx ON public.audit_records_20261226 USING btree (tenant, outcome, "time", id) WHERE (outcome <> 'ok'::text);
CREATE INDEX audit_records_tenant_server_time_id_idx ON ONLY public.audit_records USING btree (tenant, server, "time", id);
CREATE INDEX audit_records_20261226_tenant_server_time_id_idx ON public.audit_records_20261226 USING btree (tenant, server, "time", id);
CREATE INDEX audit_records_tenant_time_id_idx ON ONLY public.audit_records USING btree (tenant, "time", id);
CREATE INDEX audit_records_20261226_tenant_time_id_idx ON public.audit_records_20261226 USING btree (tenant, "time", id);
CREATE INDEX audit_records_tenant_tool_time_id_idx ON ONLY public.audit_records USING btree (tenant, tool, "time", id);
CREATE INDEX audit_records_20261226_tenant_tool_time_id_idx ON public.audit_records_20261226 USING btree (tenant, tool, "time", id);
CREATE INDEX audit_records_written_by_idx ON ONLY public.audit_records USING btree (written_by);
CREATE INDEX audit_records_20261226_written_by_idx ON public.audit_records_20261226 USING btree (written_by);
CREATE INDEX authorization_codes_client_id_idx ON public.authorization_codes USING btree (client_id);
CREATE INDEX authorization_codes_expires_at_idx ON public.authorization_codes USING btree (expires_at);
CREATE INDEX authorization_codes_user_id_idx ON public.authorization_codes USING btree (user_id);
CREATE INDEX browser_sessions_expires_at_idx ON public.browser_sessions USING btree (expires_at);
CREATE INDEX browser_sessions_user_id_idx ON public.browser_sessions USING btree (user_id);
CREATE INDEX client_assertions_expires_at_idx ON public.client_assertions USING btree (expires_at);
CREATE INDEX client_descriptions_expires_at_idx ON public.client_descriptions USING btree (expires_at);
CREATE INDEX clients_tenant_id_idx ON public.clients USING btree (tenant, id);
CREATE INDEX events_tenant_id_idx ON public.events USING btree (tenant, id);
CREATE INDEX events_time_idx ON public.events USING brin ("time");
CREATE INDEX identity_providers_domains_idx ON public.identity_providers USING gin (domains);
CREATE INDEX pending_sign_ins_expires_at_idx ON public.pending_sign_ins USING btree (expires_at);
CREATE INDEX refresh_tokens_expires_at_idx ON public.refresh_tokens USING btree (expires_at);
CREATE INDEX refresh_tokens_session_id_idx ON public.refresh_tokens USING btree (session_id);
CREATE INDEX sessions_client_id_idx ON public.sessions USING btree (client_id);
CREATE INDEX sessions_created_at_id_idx ON public.sessions USING btree (created_at, id);
CREATE INDEX sessions_expiry ON public.sessions USING btree (expires_at) WHERE (expires_at IS NOT NULL);
CREATE INDEX sessions_tenant_created_at_id_idx ON public.sessions USING btree (tenant, created_at, id);
CREATE INDEX sessions_user_id_idx ON public.sessions USING btree (user_id);
CREATE INDEX tenant_domains_tenant_idx ON public.tenant_domains USING btree (tenant);
CREATE INDEX usage_daily_tenant_day_idx ON public.usage_daily USING btree (tenant, day);
CREATE UNIQUE INDEX users_federated ON public.users USING btree (tenant, issuer, subject) WHERE (issuer <> ''::text);
CREATE UNIQUE INDEX users_local_email ON public.users USING btree (lower(email)) WHERE (issuer = ''::text);
CREATE INDEX users_tenant_lower_id_idx ON public.users USING btree (tenant, lower(email), id);
ALTER INDEX public.audit_records_pkey ATTACH PARTITION public.audit_records_20261226_pkey;
ALTER INDEX public.audit_records_tenant_lower_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_lower_time_id_idx;
ALTER INDEX public.audit_records_tenant_outcome_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_outcome_time_id_idx;
ALTER INDEX public.audit_records_tenant_server_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_server_time_id_idx;
ALTER INDEX public.audit_records_tenant_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_time_id_idx;
ALTER INDEX public.audit_records_tenant_tool_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_tool_time_id_idx;
ALTER INDEX public.audit_records_written_by_idx ATTACH PARTITION public.audit_records_20261226_written_by_idx;
CREATE TRIGGER count_usage AFTER INSERT ON public.audit_records REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION public.count_usage();
CREATE TRIGGER end_codes_and_sign_ins AFTER UPDATE OF disabled ON public.tenants FOR EACH ROW WHEN ((new.disabled AND (NOT old.disabled))) EXECUTE FUNCTION public.end_sign_ins();
CREATE TRIGGER end_codes_and_sign_ins AFTER UPDATE ON public.users FOR EACH ROW WHEN ((new.disabled OR (new.password_hash <> old.password_hash))) EXECUTE FUNCTION public.end_sign_ins();
CREATE TRIGGER end_sessions AFTER UPDATE OF disabled ON public.tenants FOR EACH ROW WHEN ((new.disabled AND (NOT old.disabled))) EXECUTE FUNCTION public.end_sessions();
CREATE TRIGGER end_sessions AFTER UPDATE OF disabled ON public.users FOR EACH ROW WHEN ((new.disabled AND (NOT old.disabled))) EXECUTE FUNCTION public.end_sessions();
CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON public.sessions DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (((((((((old.tenant IS DISTINCT FROM new.tenant) OR (old.user_id IS DISTINCT FROM new.user_id)) OR (old.client_id IS DISTINCT FROM new.client_id)) OR (old.key_hash IS DISTINCT FROM new.key_hash)) OR (old.server IS DISTINCT FROM new.server)) OR (old.scopes IS DISTINCT FROM new.scopes)) OR (old.tools IS DISTINCT FROM new.tools)) OR (new.expires_at < COALESCE(old.expires_at, 'infinity'::timestamp with time zone)) OR (old.expires_at < now()))) EXECUTE FUNCTION public.log_access_change('session');
CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON public.tenants DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (((old.labels IS DISTINCT FROM new.labels) OR (old.disabled IS DISTINCT FROM new.disabled))) EXECUTE FUNCTION public.log_access_change('tenant');
CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON public.users DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN ((((((old.email IS DISTINCT FROM new.email) OR (old.groups IS DISTINCT FROM new.groups)) OR (old.admin IS DISTINCT FROM new.admin)) OR (old.platform_admin IS DISTINCT FROM new.platform_admin)) OR (old.disabled IS DISTINCT FROM new.disabled))) EXECUTE FUNCTION public.log_access_change('user');
CREATE CONSTRAINT TRIGGER log_revocation AFTER DELETE ON public.sessions DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.log_access_change('revocation');
ALTER TABLE ONLY public.approvals
    ADD CONSTRAINT approvals_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.authorization_codes
    ADD CONSTRAINT authorization_codes_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.authorization_codes
    ADD CONSTRAINT authorization_codes_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.browser_sessions
    ADD CONSTRAINT browser_sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.client_descriptions
    ADD CONSTRAINT client_descriptions_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.clients
    ADD CONSTRAINT clients_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.example_refund_tickets
    ADD CONSTRAINT example_refund_tickets_tenant_order_id_fkey FOREIGN KEY (tenant, order_id) REFERENCES public.example_orders(tenant, id) ON DELETE CASCADE;
ALTER TABLE ONLY public.identity_providers
    ADD CONSTRAINT identity_providers_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.pending_sign_ins
    ADD CONSTRAINT pending_sign_ins_provider_fkey FOREIGN KEY (provider) REFERENCES public.identity_providers(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.refresh_tokens
    ADD CONSTRAINT refresh_tokens_session_id_fkey FOREIGN KEY (session_id) REFERENCES public.sessions(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_client_id_fkey FOREIGN KEY (client_id) REFERENCES public.clients(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_user_id_fkey FOREIGN KEY (user_id) REFERENCES public.users(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tenant_domains
    ADD CONSTRAINT tenant_domains_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_tenant_fkey FOREIGN KEY (tenant) REFERENCES public.tenants(name) ON DELETE CASCADE;
