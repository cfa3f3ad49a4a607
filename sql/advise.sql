-- Advises on a cache for a trace, and writes advice.json and advice.html. From the folder that
-- holds sql/:
--
--   .load build/lrubloom
--   .parameter set @source "'requests'"    -- a table, view, query or file; note both quotes
--   .parameter set @target 0.95            -- optional, like the others in docs/advise.md
--   .read sql/advise.sql
--
-- The shell may carry on after an error. So each script below only defines a step, as a trigger on
-- lrubloom_steps, and one statement then takes all the steps, or fails and leaves no result.
-- Everything made here is temporary and has a name that begins with lrubloom_.

DROP TABLE IF EXISTS temp.lrubloom_steps;
CREATE TEMP TABLE lrubloom_steps(step TEXT);
.read sql/output/start.sql

.read sql/advise/options.sql
.read sql/advise/read.sql
.read sql/advise/workload.sql
.read sql/advise/compare.sql
.read sql/advise/search.sql
.read sql/advise/bloom.sql
.read sql/advise/words.sql
.read sql/advise/json.sql
.read sql/advise/html.sql

INSERT INTO temp.lrubloom_steps
VALUES ('options'), ('read'), ('workload'), ('compare'), ('search'), ('bloom'), ('words'),
       ('json'), ('html');
DROP TABLE temp.lrubloom_steps;

.read sql/output/write.sql
.read sql/advise/screen.sql
