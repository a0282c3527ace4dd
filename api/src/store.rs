//! Opens the object store, which holds screenshots and uploaded apps.

use std::{path::PathBuf, time::Duration};

use anyhow::Context;
use object_store::{
    ClientConfigKey, ObjectStore, RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    local::LocalFileSystem,
    prefix::PrefixStore,
};

pub enum Location {
    /// Every replica must see the same one.
    Folder(PathBuf),
    /// `variables` are the `AWS_*` ones.
    Bucket { name: String, prefix: String, variables: Vec<(String, String)>, authority: Option<Vec<u8>> },
}

pub fn open(location: Location) -> anyhow::Result<Box<dyn ObjectStore>> {
    match location {
        Location::Folder(folder) => {
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("{} cannot be made: check artifacts_dir", folder.display()))?;
            Ok(Box::new(LocalFileSystem::new_with_prefix(folder)?.with_automatic_cleanup(true)))
        }
        Location::Bucket { name, prefix, variables, authority } => {
            let trusted = object_store::Certificate::from_pem_bundle(&authority.unwrap_or_default())?;
            let client = trusted
                .into_iter()
                .fold(object_store::ClientOptions::new(), |client, it| client.with_root_certificate(it));
            // Workers and clients try again themselves, and a request must not hang for minutes.
            let retry = RetryConfig { max_retries: 2, retry_timeout: Duration::from_secs(5), ..RetryConfig::default() };
            let mut bucket = AmazonS3Builder::new()
                .with_client_options(client)
                .with_config(AmazonS3ConfigKey::Client(ClientConfigKey::AllowHttp), "true")
                .with_retry(retry);
            for (key, value) in variables {
                if let Ok(key) = key.to_lowercase().parse() {
                    bucket = bucket.with_config(key, value);
                }
            }
            let bucket = bucket
                .with_bucket_name(name)
                .build()
                .context("artifacts_url cannot be used: check the AWS_ variables")?;
            Ok(Box::new(PrefixStore::new(bucket, prefix)))
        }
    }
}
