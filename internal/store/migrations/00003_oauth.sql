-- What sign-in and the OAuth endpoints remember. Every credential is kept as a hash, and every row
-- is swept once it has expired.

-- +goose Up
CREATE INDEX sessions_expiry ON sessions (expires_at) WHERE expires_at IS NOT NULL;

-- The rest of what a client said of itself, by registering or in its metadata document.
CREATE TABLE client_descriptions (
    client_id   text PRIMARY KEY REFERENCES clients ON DELETE CASCADE,
    jwks_uri    text        NOT NULL,
    jwks        text        NOT NULL,
    fresh_until timestamptz NOT NULL, -- a document is fetched again after this
    good_until  timestamptz NOT NULL, -- and stands in for a failed fetch until this
    expires_at  timestamptz NOT NULL  -- the client goes after this, once it has no session
);
CREATE INDEX ON client_descriptions (expires_at);

CREATE TABLE client_assertions (
    hash       bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON client_assertions (expires_at);

CREATE TABLE browser_sessions (
    hash       bytea PRIMARY KEY,
    user_id    uuid        NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON browser_sessions (user_id);
CREATE INDEX ON browser_sessions (expires_at);

-- A browser that was sent to an identity provider, and has not come back yet.
CREATE TABLE pending_sign_ins (
    hash       bytea PRIMARY KEY,
    provider   text        NOT NULL REFERENCES identity_providers ON DELETE CASCADE,
    next       text        NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON pending_sign_ins (expires_at);

CREATE TABLE authorization_codes (
    hash           bytea PRIMARY KEY,
    client_id      text        NOT NULL REFERENCES clients ON DELETE CASCADE,
    user_id        uuid        NOT NULL REFERENCES users ON DELETE CASCADE,
    session_id     uuid        NOT NULL DEFAULT gen_random_uuid(), -- the session that it becomes
    redirect_uri   text        NOT NULL,
    code_challenge text        NOT NULL,
    server         text        NOT NULL,
    scopes         text[]      NOT NULL,
    tools          text[],
    used_at        timestamptz,
    expires_at     timestamptz NOT NULL
);
CREATE INDEX ON authorization_codes (client_id);
CREATE INDEX ON authorization_codes (user_id);
CREATE INDEX ON authorization_codes (expires_at);

-- A used token stays until it expires, so that its reuse is noticed. The free space lets that one
-- update stay in its page, where it touches no index.
CREATE TABLE refresh_tokens (
    hash       bytea PRIMARY KEY,
    session_id uuid        NOT NULL REFERENCES sessions ON DELETE CASCADE,
    used_at    timestamptz,
    expires_at timestamptz NOT NULL
) WITH (fillfactor = 90);
CREATE INDEX ON refresh_tokens (session_id);
CREATE INDEX ON refresh_tokens (expires_at);

-- +goose StatementBegin
CREATE FUNCTION end_sign_ins() RETURNS trigger LANGUAGE plpgsql AS $$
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
-- +goose StatementEnd

-- Triggers fire in the order of their names. These wait for a code that is being redeemed, so that
-- end_sessions, which comes after them, finds the session that it became.
CREATE TRIGGER end_codes_and_sign_ins AFTER UPDATE ON users FOR EACH ROW
WHEN (NEW.disabled OR NEW.password_hash <> OLD.password_hash) EXECUTE FUNCTION end_sign_ins();

CREATE TRIGGER end_codes_and_sign_ins AFTER UPDATE OF disabled ON tenants FOR EACH ROW
WHEN (NEW.disabled AND NOT OLD.disabled) EXECUTE FUNCTION end_sign_ins();
