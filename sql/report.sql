-- Imports a fixture set, then prints and writes its reports. From the folder that holds sql/:
--
--   .load build/lrubloom
--   .parameter set @fixtures "'my fixtures'"    -- optional; note both kinds of quotes
--   .parameter set @out "'my reports'"          -- optional
--   .read sql/report.sql
--
-- A script cannot put the shell's settings back, so none is changed, .bail included, and the
-- shell may carry on after an error. Every step therefore reads temp.lab_run, whose one row is
-- removed if an earlier step failed.

.read sql/lab/tables.sql
.read sql/lab/import.sql

.read sql/reports/trace_stats.sql
.read sql/reports/hits.sql
.read sql/reports/scan.sql
.read sql/reports/sizing.sql
.read sql/reports/bloom.sql
.read sql/reports/pipeline.sql
.read sql/reports/hll.sql
DELETE FROM temp.lab_run WHERE is_imported AND (SELECT count(*) FROM temp.lab_reports) < 7;

.read sql/output/start.sql
INSERT INTO temp.lrubloom_output(path, text)
SELECT out || '/' || file, json FROM temp.lab_run, temp.lab_reports;
.read sql/output/write.sql

SELECT file, json FROM temp.lab_run, temp.lab_reports
WHERE EXISTS (SELECT 1 FROM temp.lrubloom_output) ORDER BY lab_reports.rowid;
