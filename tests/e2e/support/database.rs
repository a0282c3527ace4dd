//! A database for each test, on one Postgres server that all running tests share.

use std::sync::{Arc, Weak};

use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tapfleet_local::Postgres;
use tokio::sync::Mutex;
use uuid::Uuid;

use super::{Fleet, Home};

/// Nothing here has to survive a crash, and each test's replicas have pools of their own.
const SETTINGS: [&str; 3] = [
    "fsync = off",
    "full_page_writes = off",
    "max_connections = 2000",
];

/// A static is never dropped. This one is weak, so that the server stops with its last test.
static SERVER: Mutex<Weak<Server>> = Mutex::const_new(Weak::new());

pub struct Database {
    pub url: String,
    name: String,
    server: Arc<Server>,
}

struct Server {
    postgres: Postgres,
    /// The databases of tests that have ended. The next test drops them, since `Drop` cannot wait.
    unused: std::sync::Mutex<Vec<String>>,
    _home: Home,
}

impl Database {
    pub async fn create() -> Self {
        let server = Server::shared().await;
        let name = format!("test_{}", Uuid::now_v7().simple());

        let unused = std::mem::take(&mut *server.unused.lock().unwrap());
        let drops = unused
            .iter()
            .map(|name| format!("drop database {name} with (force)"));
        let create = format!("create database {name}");
        execute(&server.postgres, drops.chain([create])).await;

        let (address, _) = server.postgres.url.rsplit_once('/').unwrap();
        Self {
            url: format!("{address}/{name}"),
            name,
            server,
        }
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.server.unused.lock().unwrap().push(self.name.clone());
    }
}

impl Server {
    async fn shared() -> Arc<Self> {
        let mut shared = SERVER.lock().await;
        if let Some(running) = shared.upgrade() {
            return running;
        }

        let started = Arc::new(Self::start().await);
        *shared = Arc::downgrade(&started);
        started
    }

    async fn start() -> Self {
        let home = Home::new();
        let start = async || {
            Postgres::start(home.path(), Fleet::PASSWORD, None)
                .await
                .unwrap()
        };

        let mut first = start().await;
        let changes = SETTINGS.map(|setting| format!("alter system set {setting}"));
        execute(&first, changes).await;
        first.service.stop().await;

        Self {
            postgres: start().await,
            unused: std::sync::Mutex::default(),
            _home: home,
        }
    }
}

async fn execute(postgres: &Postgres, statements: impl IntoIterator<Item = String>) {
    let mut connection = PgConnection::connect(&postgres.url).await.unwrap();
    for statement in statements {
        sqlx::raw_sql(AssertSqlSafe(statement))
            .execute(&mut connection)
            .await
            .unwrap();
    }
}
