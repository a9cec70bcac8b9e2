"""The PostgreSQL schema of a ledger. Bytes are `bytea`, so no encoding can respell them."""

from ..records.structure import FORMAT

_HISTORY = ("events", "lookup", "stream_events", "tree_nodes")

_TABLES = f"""
CREATE SCHEMA kya;
CREATE TABLE kya.store (format integer NOT NULL);
INSERT INTO kya.store VALUES ({FORMAT});
CREATE TABLE kya.events (seq bigint PRIMARY KEY, header bytea NOT NULL, record bytea NOT NULL);
CREATE TABLE kya.lookup (key bytea PRIMARY KEY, seq bigint NOT NULL);
CREATE TABLE kya.stream_events (
    stream bytea, seq bigint, length bigint NOT NULL, state bytea NOT NULL,
    PRIMARY KEY (stream, seq)
);
CREATE TABLE kya.tree_nodes (
    last_seq bigint, level bigint, hash bytea NOT NULL, PRIMARY KEY (last_seq, level)
);
CREATE TABLE kya.index_nodes (path bytea PRIMARY KEY, node bytea NOT NULL) WITH (fillfactor = 70);
"""

# These bind the owner too, against accidents. A writer's role cannot drop them.
_GUARDS = """
CREATE FUNCTION kya.refuse() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN RAISE EXCEPTION 'the ledger is append-only'; END $$;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON kya.index_nodes
EXECUTE FUNCTION kya.refuse();
""" + "".join(
    f"CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON kya.{table}"
    " EXECUTE FUNCTION kya.refuse();"
    for table in ("store", *_HISTORY)
)

# They run with the caller's rights. Locking the row of `store` takes the right to update it.
_GRANTS = f"""
CREATE PROCEDURE kya.grant_reader(name text) LANGUAGE plpgsql AS $$ BEGIN
    EXECUTE format('GRANT USAGE ON SCHEMA kya TO %I', name);
    EXECUTE format('GRANT SELECT ON ALL TABLES IN SCHEMA kya TO %I', name);
END $$;
CREATE PROCEDURE kya.grant_writer(name text) LANGUAGE plpgsql AS $$ BEGIN
    CALL kya.grant_reader(name);
    EXECUTE format('GRANT INSERT ON kya.{", kya.".join(_HISTORY)}, kya.index_nodes TO %I', name);
    EXECUTE format('GRANT UPDATE ON kya.index_nodes, kya.store TO %I', name);
END $$;
REVOKE ALL ON ALL PROCEDURES IN SCHEMA kya FROM PUBLIC;
"""

SCHEMA = _TABLES + _GUARDS + _GRANTS
