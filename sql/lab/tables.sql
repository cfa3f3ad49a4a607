-- The lab's tables. They are temporary, so that a database file is never written to.
--
-- Nothing is dropped, since a table of one of these names might be the user's. SQLite keeps the
-- comment in each, by which import.sql tells them apart.

CREATE TEMP TABLE IF NOT EXISTS lab_run( /* lrubloom */
    fixtures TEXT, out TEXT, params TEXT, scan_meta TEXT, is_imported INTEGER, filter BLOB);

CREATE TEMP TABLE IF NOT EXISTS lab_trace(/* lrubloom */ n INTEGER PRIMARY KEY, key TEXT);
CREATE TEMP TABLE IF NOT EXISTS lab_scan(/* lrubloom */ n INTEGER PRIMARY KEY, key TEXT);
CREATE TEMP TABLE IF NOT EXISTS lab_members(/* lrubloom */ n INTEGER PRIMARY KEY, key TEXT);
CREATE TEMP TABLE IF NOT EXISTS lab_queries(/* lrubloom */ n INTEGER PRIMARY KEY, key TEXT);
CREATE TEMP TABLE IF NOT EXISTS lab_requests(/* lrubloom */ n INTEGER PRIMARY KEY, key TEXT);
CREATE TEMP TABLE IF NOT EXISTS lab_hot_keys(/* lrubloom */ n INTEGER PRIMARY KEY, key);

CREATE TEMP TABLE IF NOT EXISTS lab_reports(/* lrubloom */ file TEXT, json TEXT);
