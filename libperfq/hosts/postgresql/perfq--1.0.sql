-- SPDX-License-Identifier: LGPL-2.1-or-later

\echo Use "CREATE EXTENSION perfq" to load this file. \quit

-- A parallel worker has no log, and other descriptors than its leader.
CREATE FUNCTION perfq_query_log(
  OUT query_id bigint,
  OUT parent_query_id bigint,
  OUT name text,
  OUT start_ns bigint,
  OUT wall_ns bigint,
  OUT sample_every bigint,
  OUT events jsonb,
  OUT status jsonb,
  OUT flags jsonb,
  OUT metrics jsonb,
  OUT approximate text,
  OUT userid oid,
  OUT queryid bigint,
  OUT sqlstate text)
RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION perfq_events(
  OUT name text,
  OUT kind text,
  OUT unit text,
  OUT scale double precision,
  OUT description text,
  OUT status text,
  OUT reason text)
RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL RESTRICTED;

CREATE FUNCTION perfq_statements(
  OUT userid oid,
  OUT dbid oid,
  OUT queryid bigint,
  OUT toplevel boolean,
  OUT name text,
  OUT calls bigint,
  OUT failures bigint,
  OUT samples bigint,
  OUT wall_ns numeric,
  OUT events jsonb,
  OUT status jsonb,
  OUT flags jsonb,
  OUT metrics jsonb)
RETURNS SETOF record AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE FUNCTION perfq_reset() RETURNS void AS 'MODULE_PATHNAME' LANGUAGE C VOLATILE PARALLEL SAFE;

CREATE VIEW perfq_query_log AS SELECT * FROM perfq_query_log();
CREATE VIEW perfq_events AS SELECT * FROM perfq_events();
CREATE VIEW perfq_statements AS SELECT * FROM perfq_statements();

GRANT SELECT ON perfq_query_log, perfq_events, perfq_statements TO PUBLIC;
REVOKE ALL ON FUNCTION perfq_reset() FROM PUBLIC;
