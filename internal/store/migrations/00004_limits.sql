-- What each limit has admitted in each window.

-- +goose Up
CREATE TABLE limit_counters (
    ends_at    timestamptz NOT NULL,
    key        bytea       NOT NULL,           -- a digest of the limit, and of whose calls it counts
    taken      bigint      NOT NULL DEFAULT 0, -- calls admitted, and calls that replicas hold on lease
    spent      bigint      NOT NULL DEFAULT 0, -- calls admitted, as far as replicas have reported
    updated_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (ends_at, key)
);

-- take_calls settles a replica's accounts and grants it calls, in one statement, so that no row
-- stays locked while a replica thinks. Each array has one element per counter:
--   owed    calls admitted beyond the lease, or, if negative, lease that is given back
--   used    calls admitted since the last report
--   wanted  calls asked for; at most half of what is left is granted, so that leases shrink
--           towards the end and little is stranded on a replica that has gone quiet
-- With for_one_call, either all counters grant or none does, and what they grant is spent.
--
-- Rows are reached by key only, never by a join. The table can grow a thousandfold within a window,
-- and a plan that was made for the small one would take seconds on the large.
-- +goose StatementBegin
CREATE FUNCTION take_calls(
    ends timestamptz[], keys bytea[], caps bigint[], owed bigint[], used bigint[], wanted bigint[], for_one_call boolean
) RETURNS TABLE (ordinal bigint, granted bigint, total bigint) LANGUAGE plpgsql SET enable_seqscan = off AS $$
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
-- +goose StatementEnd
