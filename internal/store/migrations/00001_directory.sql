-- Who exists, and what they have been granted.

-- +goose Up
CREATE TABLE tenants (
    name       text PRIMARY KEY,
    labels     jsonb       NOT NULL DEFAULT '{}',
    disabled   boolean     NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO tenants (name) VALUES ('default');

-- The email domains that the platform's administrator has given to a tenant.
CREATE TABLE tenant_domains (
    domain text PRIMARY KEY CHECK (domain = lower(domain)),
    tenant text NOT NULL REFERENCES tenants ON DELETE CASCADE
);
CREATE INDEX ON tenant_domains (tenant);

CREATE TABLE identity_providers (
    name                 text PRIMARY KEY,
    tenant               text REFERENCES tenants ON DELETE CASCADE, -- null: the platform's own
    issuer               text        NOT NULL,
    client_id            text        NOT NULL,
    sealed_client_secret bytea       NOT NULL,
    domains              text[]      NOT NULL DEFAULT '{}',
    tenant_claim         text        NOT NULL DEFAULT '',
    groups_claim         text        NOT NULL DEFAULT '',
    create_tenants       boolean     NOT NULL DEFAULT false,
    configured           boolean     NOT NULL DEFAULT false, -- from the start-up settings, not the API
    vetted               boolean     NOT NULL DEFAULT false, -- the platform chose the issuer, so it may be a private address
    created_at           timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON identity_providers USING gin (domains);

-- A local user has no issuer. A federated one has an issuer and a subject, and no password.
CREATE TABLE users (
    id             uuid PRIMARY KEY     DEFAULT gen_random_uuid(),
    tenant         text        NOT NULL REFERENCES tenants ON DELETE CASCADE,
    email          text        NOT NULL,
    password_hash  text        NOT NULL DEFAULT '',
    issuer         text        NOT NULL DEFAULT '',
    subject        text        NOT NULL DEFAULT '',
    groups         text[]      NOT NULL DEFAULT '{}',
    admin          boolean     NOT NULL DEFAULT false,
    platform_admin boolean     NOT NULL DEFAULT false,
    disabled       boolean     NOT NULL DEFAULT false,
    created_at     timestamptz NOT NULL DEFAULT now(),
    CHECK (issuer = '' OR password_hash = '')
);
CREATE UNIQUE INDEX users_local_email ON users (lower(email)) WHERE issuer = '';
CREATE UNIQUE INDEX users_federated ON users (tenant, issuer, subject) WHERE issuer <> '';
CREATE INDEX ON users (tenant, lower(email), id);

CREATE TABLE clients (
    id            text PRIMARY KEY,
    tenant        text REFERENCES tenants ON DELETE CASCADE, -- null: any tenant's users may use it
    source        text        NOT NULL CHECK (source IN ('admin', 'registration', 'document')),
    name          text        NOT NULL,
    secret_hash   text        NOT NULL DEFAULT '', -- empty: a public client
    redirect_uris text[]      NOT NULL DEFAULT '{}',
    grant_types   text[]      NOT NULL,
    allow_no_pkce boolean     NOT NULL DEFAULT false,
    created_at    timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON clients (tenant, id);

-- One grant. Revoking a session deletes its row.
CREATE TABLE sessions (
    id         uuid PRIMARY KEY     DEFAULT gen_random_uuid(),
    tenant     text        NOT NULL REFERENCES tenants ON DELETE CASCADE,
    user_id    uuid REFERENCES users ON DELETE CASCADE,
    client_id  text REFERENCES clients ON DELETE CASCADE,
    key_hash   bytea UNIQUE, -- set for an API key, which has no client
    key_name   text        NOT NULL DEFAULT '',
    server     text        NOT NULL,
    scopes     text[]      NOT NULL,
    tools      text[], -- null: every tool of the scopes
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    CHECK ((client_id IS NULL) <> (key_hash IS NULL))
);
CREATE INDEX ON sessions (created_at, id);
CREATE INDEX ON sessions (tenant, created_at, id);
CREATE INDEX ON sessions (user_id);
CREATE INDEX ON sessions (client_id);
