-- Loads the release's database, and gives it what a dump cannot hold. It is written for that release's tables.
\ir release/database.sql

-- A database that was loaded and has not swept since is taken for a restored one, and stands still.
update public.sweep_clock set swept_at = now();

-- The test's receiver has a new port each time.
update public.webhooks set url = :'receiver';
