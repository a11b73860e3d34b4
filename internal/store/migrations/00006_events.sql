-- Who changed what, and who signed in. Rows outlive their tenant and user, until they are swept.

-- +goose Up
CREATE TABLE events (
    id      bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    time    timestamptz NOT NULL,
    tenant  text        NOT NULL, -- empty: the platform itself
    actor   text        NOT NULL,
    action  text        NOT NULL,
    target  text        NOT NULL,
    detail  text        NOT NULL,
    address text        NOT NULL
);
CREATE INDEX ON events (tenant, id);
CREATE INDEX ON events USING brin (time);
