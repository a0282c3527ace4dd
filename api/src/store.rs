//! Opens the object store, which holds screenshots and uploaded apps.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, bail};
use object_store::{
    ClientConfigKey, ObjectStore, ObjectStoreExt, PutPayload, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey},
    client::HttpError,
    local::LocalFileSystem,
    path::Path,
    prefix::PrefixStore,
    signer::Signer,
};
use sqlx::PgPool;
use uuid::Uuid;

pub enum Location {
    /// Every replica must see the same one.
    Folder(PathBuf),
    /// `variables` are the `AWS_*` ones.
    Bucket {
        name: String,
        prefix: String,
        variables: Vec<(String, String)>,
        authority: Option<Vec<u8>>,
    },
}

/// Lets workers upload to a bucket themselves, without its keys.
pub struct UploadSigner {
    bucket: AmazonS3,
    prefix: Path,
}

impl UploadSigner {
    const LIFE: Duration = Duration::from_secs(60);

    pub async fn sign(&self, path: &Path) -> object_store::Result<String> {
        let path = Path::from_iter(self.prefix.parts().chain(path.parts()));
        let signed = self
            .bucket
            .signed_url(reqwest::Method::PUT, &path, Self::LIFE);
        signed.await.map(String::from)
    }
}

type Opened = (Box<dyn ObjectStore>, Option<UploadSigner>);

/// Refuses any store but the fleet's own, since what one replica stored would be missing on the
/// others.
pub async fn open(location: Location, db: &PgPool) -> anyhow::Result<Opened> {
    let place = match &location {
        Location::Folder(folder) => folder.display().to_string(),
        Location::Bucket { name, prefix, .. } => format!("s3://{name}/{prefix}"),
    };
    let (is_remote, (store, signer)) = (
        matches!(location, Location::Bucket { .. }),
        connect(location)?,
    );
    let checked = async {
        if is_remote {
            probe(&store).await?;
        }
        missing_marker(&store, db).await
    };
    match checked.await {
        Ok(None) => {}
        Ok(Some(marker)) => bail!(
            "{place} is not this fleet's store, since it lacks the file {marker}: give every replica the same \
             artifacts_dir or artifacts_url. To move the store, copy all of it here; if it is lost for good, \
             make an empty file of that name here"
        ),
        Err(error) if is_remote && is_refusal(&error) => {
            return Err(error.context(format!(
                "{place} refuses this replica: check the bucket's name, AWS_REGION, the keys, and that they may write"
            )));
        }
        // Tasks go on while a bucket is down, so replicas must be able to start then.
        Err(error) if is_remote && error.is::<object_store::Error>() => {
            tracing::warn!(
                "{place} does not answer, so it is not known to be this fleet's store: {error}"
            );
        }
        Err(error) => return Err(error.context(format!("{place} cannot be used as the store"))),
    }
    Ok((store, signer))
}

/// Tries a write, or wrong keys would show only in screenshots that never arrive.
async fn probe(store: &impl ObjectStore) -> object_store::Result<()> {
    let path = Path::from("probe");
    store.put(&path, PutPayload::new()).await?;
    if let Err(error) = store.delete(&path).await {
        tracing::warn!("nothing can be deleted from the store, so retention will fail: {error}");
    }
    Ok(())
}

/// Whether the bucket has answered, and waiting will not change its answer.
fn is_refusal(error: &anyhow::Error) -> bool {
    use object_store::Error::{Generic, NotFound, PermissionDenied, Unauthenticated};
    match error.downcast_ref() {
        Some(NotFound { .. } | PermissionDenied { .. } | Unauthenticated { .. }) => true,
        // The library has no error of its own for a wrong region.
        Some(Generic { source, .. }) => {
            !error.chain().any(|it| it.is::<HttpError>()) && source.to_string().contains("region")
        }
        _ => false,
    }
}

/// The first store that a fleet meets is marked as its own.
async fn missing_marker(store: &impl ObjectStore, db: &PgPool) -> anyhow::Result<Option<Path>> {
    let marker = |id: Uuid| Path::from(format!("fleet-{id}"));
    let known = || sqlx::query_scalar!("select id from object_store");
    if known().fetch_optional(db).await?.is_none() {
        // The marker comes first, or a crash would leave a fleet that no store is right for.
        let id = Uuid::now_v7();
        store.put(&marker(id), PutPayload::new()).await?;
        sqlx::query!(
            "insert into object_store (id) values ($1) on conflict do nothing",
            id
        )
        .execute(db)
        .await?;
    }
    let marker = marker(known().fetch_one(db).await?);
    match store.head(&marker).await {
        Err(object_store::Error::NotFound { .. }) => Ok(Some(marker)),
        found => Ok(found.map(|_| None)?),
    }
}

fn connect(location: Location) -> anyhow::Result<Opened> {
    match location {
        Location::Folder(folder) => {
            std::fs::create_dir_all(&folder).with_context(|| {
                format!("{} cannot be made: check artifacts_dir", folder.display())
            })?;
            let store = LocalFileSystem::new_with_prefix(folder)?.with_automatic_cleanup(true);
            Ok((Box::new(store), None))
        }
        Location::Bucket {
            name,
            prefix,
            variables,
            authority,
        } => {
            let trusted =
                object_store::Certificate::from_pem_bundle(&authority.unwrap_or_default())?;
            let client = trusted
                .into_iter()
                .fold(object_store::ClientOptions::new(), |client, it| {
                    client.with_root_certificate(it)
                });
            // Workers and clients try again themselves, and a request must not hang for minutes.
            let retry = RetryConfig {
                max_retries: 2,
                retry_timeout: Duration::from_secs(5),
                ..RetryConfig::default()
            };
            let mut bucket = AmazonS3Builder::new()
                .with_client_options(client)
                .with_config(
                    AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp),
                    "true",
                )
                // Some stores lack that call, and objects are deleted one at a time anyway.
                .with_config(AmazonS3ConfigKey::DisableBulkDelete, "true")
                .with_retry(retry);
            // An upload by URL would lack the headers that ask for it.
            let asks_for_encryption = variables
                .iter()
                .any(|(key, _)| key == "AWS_SERVER_SIDE_ENCRYPTION");
            for (key, value) in variables {
                if let Ok(key) = key.to_lowercase().parse() {
                    bucket = bucket.with_config(key, value);
                }
            }
            let bucket = bucket
                .with_bucket_name(name)
                .build()
                .context("artifacts_url cannot be used: check the AWS_ variables")?;
            let signer = (!asks_for_encryption).then(|| UploadSigner {
                bucket: bucket.clone(),
                prefix: prefix.as_str().into(),
            });
            Ok((Box::new(PrefixStore::new(bucket, prefix)), signer))
        }
    }
}
