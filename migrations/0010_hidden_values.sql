-- Where a model may type a secret, beside where its task was started.
alter table secrets
    add column apps text[] not null default '{}',
    add column sites text[] not null default '{}',
    add column fields text[] not null default '{}';

-- Each value that a device was given, and may still show. It outlasts its secret, for the device's next worker to hide.
create table hidden_values (
    id uuid primary key,
    device text collate "C" not null references devices on delete cascade,
    hardware_id text,
    name text not null,
    -- Those that its secret asked of a device.
    labels jsonb not null,
    sealed bytea not null
);
create index hidden_values_of_device on hidden_values (device);
create index hidden_values_of_hardware on hidden_values (hardware_id);

-- Where a device may be showing such a value when its element tree does not say.
create table exposures (
    device text collate "C" primary key references devices on delete cascade,
    hardware_id text,
    exposure jsonb not null,
    updated_at timestamptz not null default now()
);

-- An answer that may be typed into a password field, on its way to the worker.
alter table leases add column withheld_answer bytea;

-- The request without the passwords that were typed from it. Another attempt needs them, so they go when the task ends.
alter table tasks add column redacted_request jsonb;

create function redact_request() returns trigger language plpgsql as $$
begin
    new.request := new.redacted_request;
    new.redacted_request := null;
    return new;
end $$;

create trigger redact_request before update on tasks for each row
    when (new.finished_at is not null and new.redacted_request is not null) execute function redact_request();
