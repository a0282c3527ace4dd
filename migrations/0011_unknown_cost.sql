-- A call without prices makes its task's cost unknown. Such calls used to count as free.
alter table tasks alter column cost_usd drop not null;
update tasks set cost_usd = null where model_calls > 0 and cost_usd = 0;
