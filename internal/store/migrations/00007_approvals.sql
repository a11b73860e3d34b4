-- Calls that are held until a person agrees.

-- +goose Up
CREATE TABLE approvals (
    id         text PRIMARY KEY,
    tenant     text        NOT NULL REFERENCES tenants ON DELETE CASCADE,
    subject    text        NOT NULL,
    -- The hash of all that an approval binds besides its subject: server, tool, arguments, request state and groups.
    call_hash  bytea       NOT NULL,
    username   text        NOT NULL,
    user_id    text        NOT NULL, -- empty unless the caller is a person
    session_id text        NOT NULL,
    client     text        NOT NULL,
    server     text        NOT NULL,
    tool       text        NOT NULL,
    arguments  bytea       NOT NULL,
    groups     text[]      NOT NULL,
    state      text        NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'approved', 'denied', 'used')),
    decided_by text        NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX ON approvals (subject, expires_at);
CREATE INDEX ON approvals (tenant, created_at);
CREATE INDEX ON approvals (expires_at);
