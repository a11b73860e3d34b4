-- The keys that sign access tokens, and the log that tells replicas when access has changed.

-- +goose Up
CREATE TABLE signing_keys (
    generation  integer PRIMARY KEY,
    sealed_key  bytea       NOT NULL,
    sealed_by   bytea       NOT NULL, -- a fingerprint of the master key
    active_from timestamptz NOT NULL
);

-- Only triggers write here, so no writer can forget to. The newest row is never swept.
CREATE TABLE access_changes (
    id        bigint PRIMARY KEY,
    kind      text        NOT NULL CHECK (kind IN ('start', 'revocation', 'session', 'user', 'tenant')),
    subject   text        NOT NULL,
    logged_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
INSERT INTO access_changes (id, kind, subject) VALUES (0, 'start', '');

-- Rows numbered by a sequence commit out of order, and a reader could step over one. These are
-- numbered while their transaction commits, under a lock that outlasts the commit, so they appear
-- in order however long the transaction was open.
-- +goose StatementBegin
CREATE FUNCTION log_access_change() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

CREATE CONSTRAINT TRIGGER log_revocation AFTER DELETE ON sessions INITIALLY DEFERRED FOR EACH ROW
EXECUTE FUNCTION log_access_change('revocation');

-- Prolonging a live session is not logged: a replica looks again when the end that it knows comes.
CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON sessions INITIALLY DEFERRED FOR EACH ROW
WHEN ((OLD.tenant, OLD.user_id, OLD.client_id, OLD.key_hash, OLD.server, OLD.scopes, OLD.tools)
        IS DISTINCT FROM (NEW.tenant, NEW.user_id, NEW.client_id, NEW.key_hash, NEW.server, NEW.scopes, NEW.tools)
    OR NEW.expires_at < coalesce(OLD.expires_at, 'infinity')
    OR OLD.expires_at < now())
EXECUTE FUNCTION log_access_change('session');

CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON users INITIALLY DEFERRED FOR EACH ROW
WHEN ((OLD.email, OLD.groups, OLD.admin, OLD.platform_admin, OLD.disabled)
    IS DISTINCT FROM (NEW.email, NEW.groups, NEW.admin, NEW.platform_admin, NEW.disabled))
EXECUTE FUNCTION log_access_change('user');

CREATE CONSTRAINT TRIGGER log_change AFTER UPDATE ON tenants INITIALLY DEFERRED FOR EACH ROW
WHEN ((OLD.labels, OLD.disabled) IS DISTINCT FROM (NEW.labels, NEW.disabled))
EXECUTE FUNCTION log_access_change('tenant');

-- Disabling ends sessions for good: enabling again brings none back.
-- +goose StatementBegin
CREATE FUNCTION end_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'tenants' THEN
        DELETE FROM sessions WHERE tenant = NEW.name;
    ELSE
        DELETE FROM sessions WHERE user_id = NEW.id;
    END IF;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER end_sessions AFTER UPDATE OF disabled ON users FOR EACH ROW
WHEN (NEW.disabled AND NOT OLD.disabled) EXECUTE FUNCTION end_sessions();

CREATE TRIGGER end_sessions AFTER UPDATE OF disabled ON tenants FOR EACH ROW
WHEN (NEW.disabled AND NOT OLD.disabled) EXECUTE FUNCTION end_sessions();
