-- An uploaded APK or IPA. It stays for as long as a name or a live task refers to it.
create table app_files (
    digest text primary key,
    -- Its key in the object store, which is chosen before the digest is known.
    object uuid not null unique,
    bytes bigint not null,
    uploaded_at timestamptz not null default now()
);

create table apps (
    name text collate "C" primary key,
    digest text not null references app_files,
    token_id uuid not null references tokens,
    uploaded_at timestamptz not null default now()
);

-- What each name in a task's install_app steps meant when the task was submitted.
create table task_apps (
    task_id uuid not null references tasks on delete cascade,
    name text not null,
    digest text not null,
    primary key (task_id, name)
);
create index task_apps_by_digest on task_apps (digest);
