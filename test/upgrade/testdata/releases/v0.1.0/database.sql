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
    AS $$
BEGIN
    INSERT INTO usage_daily AS u
    SELECT (time AT TIME ZONE 'UTC')::date, tenant, server, tool, outcome, count(*) FROM added
    WHERE method <> 'approvals/decide' -- a decision is no call
    GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
    ON CONFLICT (day, tenant, server, tool, outcome) DO UPDATE SET calls = u.calls + excluded.calls;
    INSERT INTO usage_hourly AS u
    SELECT date_trunc('hour', time AT TIME ZONE 'UTC') AT TIME ZONE 'UTC', tenant, server, outcome, count(*) FROM added
    WHERE method <> 'approvals/decide'
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
    ON CONFLICT (hour, tenant, server, outcome) DO UPDATE SET calls = u.calls + excluded.calls;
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
    DELETE FROM usage_hourly WHERE hour < day::timestamp AT TIME ZONE 'UTC';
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
    AS $$
BEGIN
    -- Make or lock the rows, all replicas in the same order.
    INSERT INTO limit_counters (ends_at, key) SELECT * FROM unnest(ends, keys) ORDER BY 1, 2
    ON CONFLICT (ends_at, key) DO UPDATE SET taken = 0 WHERE false;
    RETURN QUERY
    WITH asked AS (
        SELECT r.*, greatest(r.cap - c.taken - r.debt, 0) AS room
        FROM unnest(ends, keys, caps, owed, used, wanted) WITH ORDINALITY r (ends_at, key, cap, debt, calls, want, n)
        JOIN limit_counters c USING (ends_at, key)
    ), shared AS (
        SELECT *, CASE WHEN for_one_call AND min(room) OVER () = 0 THEN 0 ELSE least(want, (room + 1) / 2) END AS share
        FROM asked
    )
    UPDATE limit_counters c SET
        taken = c.taken + s.debt + s.share,
        spent = c.spent + s.calls + CASE WHEN for_one_call THEN s.share ELSE 0 END,
        updated_at = now()
    FROM shared s WHERE (c.ends_at, c.key) = (s.ends_at, s.key)
    RETURNING s.n, s.share, c.taken;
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
    server text NOT NULL,
    method text NOT NULL,
    tool text NOT NULL,
    outcome text NOT NULL,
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
    server text NOT NULL,
    method text NOT NULL,
    tool text NOT NULL,
    outcome text NOT NULL,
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
    server text NOT NULL,
    method text NOT NULL,
    tool text NOT NULL,
    outcome text NOT NULL,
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
CREATE TABLE public.usage_hourly (
    hour timestamp with time zone NOT NULL,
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
INSERT INTO public.access_changes VALUES (0, 'start', '', '2026-12-26 07:27:14.937837+00');
INSERT INTO public.access_changes VALUES (1, 'tenant', 'acme', '2026-12-26 07:27:16.117943+00');
INSERT INTO public.access_changes VALUES (2, 'tenant', 'closed', '2026-12-26 07:27:16.131714+00');
INSERT INTO public.access_changes VALUES (3, 'revocation', 'da35a59c-721e-480e-9d9a-5112fc97e5d7', '2026-12-26 07:27:16.803941+00');
INSERT INTO public.approvals VALUES ('YKLL7AE5DS7W2XIAL2HNUW73CS', 'acme', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', '\x8773d3482ab3d57f32504db43d66a7d66a1032a49b2bd9051cc3bdd3a31452a5', 'support@acme.example', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'calc_refund', '\x7b226f726465725f6964223a224f52442d31303031222c22726561736f6e223a22497420617272697665642062726f6b656e3a20e7a0b4e68d9f227d', '{}', 'approved', 'support@acme.example', '2026-12-26 07:27:17.283595+00', '2026-12-29 07:27:17.345854+00');
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.305537+00', 8062632263541309714, 'acme', 'support@acme.example', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'approvals/decide', 'calc_refund', 'pending', 0, '', 'support@acme.example', '{"order_id":"ORD-1001","reason":"It arrived broken: 破损"}', 5359);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.219035+00', 2937010540996171936, 'acme', 'efb9d6a8-6415-47c5-9c3e-d5ac8bd9c96f', 'efb9d6a8-6415-47c5-9c3e-d5ac8bd9c96f', '', 'default/weather', 'tools/call', 'get_weather', 'ok', 22007, '74ed7aefd865357c15dfb1daa1852a0d', '', '', 5362);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.244938+00', 2937010540996171937, 'acme', 'support@acme.example', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'ok', 22196, 'dec7287faa58b50bc57fffc6665d1b6e', '', '{"order_id":"ORD-1001"}', 5362);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.272393+00', 2937010540996171938, 'acme', 'support@acme.example', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'ok', 3399, '00b00b66e51d8ed7c91b4fe4f931af29', '', '{"order_id":"ORD-1001"}', 5362);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.277202+00', 2937010540996171939, 'acme', 'support@acme.example', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'tools/call', 'query_order', 'limited', 284, 'dcf25882f5c8e133b8edd3fe7fb7435c', '', '{"order_id":"ORD-1001"}', 5362);
INSERT INTO public.audit_records_20261226 VALUES ('2026-12-26 07:27:17.279095+00', 2937010540996171940, 'acme', 'support@acme.example', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'mcp-client', 'default/shop', 'tools/call', 'calc_refund', 'pending', 7761, '22d13d6b0ddbbecebd6cf3a79cae7521', '', '{"order_id":"ORD-1001","reason":"It arrived broken: 破损"}', 5362);
INSERT INTO public.authorization_codes VALUES ('\x46b79c56caf4c3f1fd168bb8969880496482e2ef79cb0e1653fe6f87969b19d1', 'mcp-client', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', 'a59bde74-8375-4951-909d-1b84a17ffe1c', 'http://localhost:3000/callback', '', 'default/shop', '{read:orders,write:refunds}', NULL, '2026-12-26 07:27:17.168797+00', '2026-12-26 07:37:17.018167+00');
INSERT INTO public.browser_sessions VALUES ('\x31a4e3f4fa7920d2754d55cf2871223203e0c74b67cbe48107d5f8a325350142', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', '2026-12-29 07:27:17.345854+00');
INSERT INTO public.client_descriptions VALUES ('7SHMKJOUYMVDRBZSZG5VWSJ73M', '', '', '0001-01-01 00:00:00+00', '0001-01-01 00:00:00+00', '2026-12-29 07:27:17.345854+00');
INSERT INTO public.clients VALUES ('72c2a23a-4401-4d37-b580-23ab8a77704e', 'acme', 'admin', 'Nightly job', '$sha256$oChOgXiV4IUvU9JkvxK+iH/7b0b1OchSVCTL+hRjePM', '{}', '{client_credentials}', false, '2026-12-26 07:27:16.738478+00');
INSERT INTO public.clients VALUES ('7SHMKJOUYMVDRBZSZG5VWSJ73M', NULL, 'registration', 'Editor', '$sha256$C/Q0ncPhdSFx82KBokK8nuWEIwZQns/QO+9b+VBL8RA', '{http://localhost:3000/callback}', '{authorization_code}', false, '2026-12-26 07:27:16.745112+00');
INSERT INTO public.clients VALUES ('mcp-client', NULL, 'admin', 'Demo client', '$argon2id$v=19$m=19456,t=2,p=1$z9aqR8S7P9m0yTR/+wKIxA$4066NPbsPibvQuQopBJujTiGyJUm6/zuPYc7EOtvF14', '{http://localhost:3000/callback}', '{authorization_code,refresh_token}', true, '2026-12-26 07:27:15.513452+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (1, '2026-12-26 07:27:16.116744+00', 'acme', 'admin-token', 'tenant.update', 'acme', 'domains, labels', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (2, '2026-12-26 07:27:16.13117+00', 'closed', 'admin-token', 'tenant.create', 'closed', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (3, '2026-12-26 07:27:16.373985+00', 'acme', 'admin-token', 'user.create', 'support@acme.example', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (4, '2026-12-26 07:27:16.625306+00', 'acme', 'admin-token', 'user.create', 'former@acme.example', '', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (5, '2026-12-26 07:27:16.695976+00', 'acme', 'admin-token', 'idp.create', 'acme-login', 'https://login.acme.example', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (6, '2026-12-26 07:27:16.73994+00', 'acme', 'admin-token', 'client.create', '72c2a23a-4401-4d37-b580-23ab8a77704e', 'Nightly job', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (7, '2026-12-26 07:27:16.771999+00', 'acme', 'admin-token', 'key.create', 'efb9d6a8-6415-47c5-9c3e-d5ac8bd9c96f', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (8, '2026-12-26 07:27:16.782245+00', 'acme', 'admin-token', 'key.create', '4fe15d30-4ccc-4bbb-860c-2c00dfb75129', 'default/weather, support@acme.example', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (9, '2026-12-26 07:27:16.787878+00', 'acme', 'admin-token', 'key.create', '68285e36-f19d-4aa2-b6e9-4106324a2831', 'bundles/default/support, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (10, '2026-12-26 07:27:16.792827+00', 'acme', 'admin-token', 'key.create', 'da35a59c-721e-480e-9d9a-5112fc97e5d7', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (11, '2026-12-26 07:27:16.803254+00', 'acme', 'admin-token', 'key.delete', 'da35a59c-721e-480e-9d9a-5112fc97e5d7', 'default/weather, no user', '127.0.0.1');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES (12, '2026-12-26 07:27:17.009276+00', 'acme', 'support@acme.example', 'signin.ok', 'password', '', '127.0.0.1');
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1001', 'Wireless headphones', 'shipped', 19900, 'CNY', 2, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1002', 'Desk lamp', 'pending', 8850, 'CNY', 0, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1003', 'Electric kettle', 'delivered', 30000, 'CNY', 73, false);
INSERT INTO public.example_orders VALUES ('acme', 'ORD-1004', 'Engraved fountain pen', 'delivered', 52000, 'CNY', 3, true);
INSERT INTO public.example_orders VALUES ('globex', 'ORD-2001', 'Standing desk', 'shipped', 129900, 'CNY', 1, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1001', 'Wireless headphones', 'shipped', 19900, 'CNY', 2, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1002', 'Desk lamp', 'pending', 8850, 'CNY', 0, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1003', 'Electric kettle', 'delivered', 30000, 'CNY', 73, false);
INSERT INTO public.example_orders VALUES ('default', 'ORD-1004', 'Engraved fountain pen', 'delivered', 52000, 'CNY', 3, true);
INSERT INTO public.goose_db_version VALUES (1, 0, true, '2026-12-26 07:27:14.852999');
INSERT INTO public.goose_db_version VALUES (2, 1, true, '2026-12-26 07:27:14.883738');
INSERT INTO public.goose_db_version VALUES (3, 2, true, '2026-12-26 07:27:14.935114');
INSERT INTO public.goose_db_version VALUES (4, 3, true, '2026-12-26 07:27:14.949961');
INSERT INTO public.goose_db_version VALUES (5, 4, true, '2026-12-26 07:27:14.974565');
INSERT INTO public.goose_db_version VALUES (6, 5, true, '2026-12-26 07:27:14.994453');
INSERT INTO public.goose_db_version VALUES (7, 6, true, '2026-12-26 07:27:15.023558');
INSERT INTO public.goose_db_version VALUES (8, 7, true, '2026-12-26 07:27:15.032609');
INSERT INTO public.identity_providers VALUES ('acme-login', 'acme', 'https://login.acme.example', 'toolquay', '\x11c59665215ed89699d4927bd195d79a70e8c3691375e81ca7187515934c7a7867ebcd2b86493ddc3b2a216326c1e9e1e0fb44854391f6f7ebb26b37420ca1eeee', '{sso.acme.example}', '', 'roles', false, false, true, '2026-12-26 07:27:16.686557+00');
INSERT INTO public.limit_counters VALUES ('2027-01-01 00:00:00+00', '\x8b91012f51750fd02d180ad17aaf55cc', 2, 2, '2026-12-26 07:27:17.272696+00');
INSERT INTO public.limit_counters VALUES ('2026-12-26 07:28:00+00', '\xc2e066f80ea774913a62dcffd93e6e0d', 1, 1, '2026-12-26 07:27:17.354385+00');
INSERT INTO public.refresh_tokens VALUES ('\x9f3edf58ece6924f796fb3e548e018f581e8167550257a5699481ec07f70064c', 'a59bde74-8375-4951-909d-1b84a17ffe1c', NULL, '2027-01-25 07:27:17.168797+00');
INSERT INTO public.sessions VALUES ('34cc49e2-0363-4b0a-ac17-27894f3c4769', 'acme', 'd9aca16d-e87e-4689-bbf0-6f5e20ad1d25', NULL, '\x99925dd89a8a9daa01091cd96d878e626dc0cdea95edbd1c81f6e948072925c6', 'demo', 'default/weather', '{read:weather}', NULL, '2026-12-26 07:27:15.537339+00', NULL);
INSERT INTO public.sessions VALUES ('efb9d6a8-6415-47c5-9c3e-d5ac8bd9c96f', 'acme', NULL, NULL, '\x789095f19525c98360561a8aeec790bd13934b63650812afd9686726b3d7935e', 'Reports', 'default/weather', '{read:weather}', NULL, '2026-12-26 07:27:16.770791+00', NULL);
INSERT INTO public.sessions VALUES ('4fe15d30-4ccc-4bbb-860c-2c00dfb75129', 'acme', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', NULL, '\x95714ee3337d524f4f828e2aaa103987721c642fbb9dea45eadbf9ec8b8316e4', '', 'default/weather', '{read:weather}', '{get_weather}', '2026-12-26 07:27:16.780199+00', '2027-01-25 07:27:16.780199+00');
INSERT INTO public.sessions VALUES ('68285e36-f19d-4aa2-b6e9-4106324a2831', 'acme', NULL, NULL, '\xe35e85d3a9be40acbe2c129b3d835353b0f4229aa5afe2359e30699db9d08c6d', '', 'bundles/default/support', '{shop/read:orders,weather/read:weather}', NULL, '2026-12-26 07:27:16.78735+00', NULL);
INSERT INTO public.sessions VALUES ('a59bde74-8375-4951-909d-1b84a17ffe1c', 'acme', '6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', 'mcp-client', NULL, '', 'default/shop', '{read:orders,write:refunds}', NULL, '2026-12-26 07:27:17.168797+00', '2027-03-26 07:27:17.168797+00');
INSERT INTO public.signing_keys VALUES (1, '\x7af3c871fdbafb11cb4d2f8f4ad03cc8c027157a784709ca5eafc3e85f739baac8b597267579a68ee63f2548af91355c21097869d8bafd21c144dc1f9facfca540b221efcb457b4e', '\x4c5690883e1e8c346cb23f023e1febb8b2988f587fc4ddd936213925d9852843', '2026-12-26 07:27:15.066483+00');
INSERT INTO public.tenant_domains VALUES ('sso.acme.example', 'acme');
INSERT INTO public.tenants VALUES ('default', '{}', false, '2026-12-26 07:27:14.883738+00');
INSERT INTO public.tenants VALUES ('globex', '{}', false, '2026-12-26 07:27:15.513452+00');
INSERT INTO public.tenants VALUES ('acme', '{"plan": "pro"}', false, '2026-12-26 07:27:15.513452+00');
INSERT INTO public.tenants VALUES ('closed', '{}', true, '2026-12-26 07:27:16.128168+00');
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'calc_refund', 'pending', 1);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'query_order', 'limited', 1);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/shop', 'query_order', 'ok', 2);
INSERT INTO public.usage_daily VALUES ('2026-12-26', 'acme', 'default/weather', 'get_weather', 'ok', 1);
INSERT INTO public.usage_hourly VALUES ('2026-12-26 07:00:00+00', 'acme', 'default/shop', 'limited', 1);
INSERT INTO public.usage_hourly VALUES ('2026-12-26 07:00:00+00', 'acme', 'default/shop', 'ok', 2);
INSERT INTO public.usage_hourly VALUES ('2026-12-26 07:00:00+00', 'acme', 'default/shop', 'pending', 1);
INSERT INTO public.usage_hourly VALUES ('2026-12-26 07:00:00+00', 'acme', 'default/weather', 'ok', 1);
INSERT INTO public.users VALUES ('6f4a7af8-e9cc-4d8b-8492-6a1a1a423567', 'acme', 'support@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$X4gYkCb/SO4WW3GxGDCNqA$QJzTagJUE8YiuuJlK1/0oFcG9jZeJ+sxq2zQOSTrtBM', '', '', '{support}', true, false, false, '2026-12-26 07:27:16.367654+00');
INSERT INTO public.users VALUES ('82fd1330-e608-4bf1-9362-78ef036d12e8', 'acme', 'former@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$Knyw51ryopo+qNuRxjLJAQ$Wj0dYCIgjgUPEapMHCPUXuFekV3EumrkROv35LQo15s', '', '', '{}', false, false, true, '2026-12-26 07:27:16.623607+00');
INSERT INTO public.users VALUES ('d9aca16d-e87e-4689-bbf0-6f5e20ad1d25', 'acme', 'demo@acme.example', '$argon2id$v=19$m=19456,t=2,p=1$z9aqR8S7P9m0yTR/+wKIxA$4066NPbsPibvQuQopBJujTiGyJUm6/zuPYc7EOtvF14', '', '', '{}', true, false, false, '2026-12-26 07:27:15.513452+00');
INSERT INTO public.users VALUES ('164b6420-2fde-41a1-8913-91c50c211f39', 'globex', 'demo@globex.example', '$argon2id$v=19$m=19456,t=2,p=1$z9aqR8S7P9m0yTR/+wKIxA$4066NPbsPibvQuQopBJujTiGyJUm6/zuPYc7EOtvF14', '', '', '{}', true, false, false, '2026-12-26 07:27:15.513452+00');
INSERT INTO public.users VALUES ('d8de91e7-9cce-45b6-a8bc-82cacd797403', 'default', 'admin@platform.example', '$argon2id$v=19$m=19456,t=2,p=1$z9aqR8S7P9m0yTR/+wKIxA$4066NPbsPibvQuQopBJujTiGyJUm6/zuPYc7EOtvF14', '', '', '{}', false, true, false, '2026-12-26 07:27:15.513452+00');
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
ALTER TABLE ONLY public.usage_hourly
    ADD CONSTRAINT usage_hourly_pkey PRIMARY KEY (hour, tenant, server, outcome);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);
CREATE INDEX approvals_expires_at_idx ON public.approvals USING btree (expires_at);
CREATE INDEX approvals_subject_expires_at_idx ON public.approvals USING btree (subject, expires_at);
CREATE INDEX approvals_tenant_created_at_idx ON public.approvals USING btree (tenant, created_at);
CREATE INDEX audit_records_tenant_time_id_idx ON ONLY public.audit_records USING btree (tenant, "time", id);
CREATE INDEX audit_records_20261226_tenant_time_id_idx ON public.audit_records_20261226 USING btree (tenant, "time", id);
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
CREATE INDEX usage_hourly_tenant_hour_idx ON public.usage_hourly USING btree (tenant, hour);
CREATE UNIQUE INDEX users_federated ON public.users USING btree (tenant, issuer, subject) WHERE (issuer <> ''::text);
CREATE UNIQUE INDEX users_local_email ON public.users USING btree (lower(email)) WHERE (issuer = ''::text);
CREATE INDEX users_tenant_lower_id_idx ON public.users USING btree (tenant, lower(email), id);
ALTER INDEX public.audit_records_pkey ATTACH PARTITION public.audit_records_20261226_pkey;
ALTER INDEX public.audit_records_tenant_time_id_idx ATTACH PARTITION public.audit_records_20261226_tenant_time_id_idx;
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
