\echo Use "CREATE EXTENSION sidekey_fdw" to load this file. \quit

CREATE FUNCTION sidekey_fdw_handler() RETURNS fdw_handler
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FUNCTION sidekey_fdw_validator(text[], oid) RETURNS void
  AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

CREATE FOREIGN DATA WRAPPER sidekey_fdw
  HANDLER sidekey_fdw_handler VALIDATOR sidekey_fdw_validator;

CREATE FUNCTION sidekey_match("column" text, words text) RETURNS boolean
  AS 'MODULE_PATHNAME', 'sidekey_fdw_match' LANGUAGE C STABLE STRICT;
