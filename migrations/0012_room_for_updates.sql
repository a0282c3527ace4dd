-- A row that is updated within its page costs none of its table's indexes a new entry.
alter table tasks set (fillfactor = 80);
alter table leases set (fillfactor = 50);
