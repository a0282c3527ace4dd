alter table tasks add column cost_usd double precision not null default 0 check (cost_usd >= 0);
