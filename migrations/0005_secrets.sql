-- Each sealed value is a nonce and AES-256-GCM, bound to its row's name.
create table secrets (
    name text collate "C" primary key,
    sealed bytea not null,
    -- Null lets any token use it.
    tokens text[],
    labels jsonb not null,
    updated_at timestamptz not null default now()
);

create table models (
    name text collate "C" primary key,
    spec jsonb not null check (not spec ? 'api_key'),
    sealed_key bytea
);

-- A secret answer, on its way to the worker that asked for it.
alter table leases add column sealed_answer bytea;
