//! Objects as the files of a folder.

use std::io::Read;
use std::time::Duration;

use futures_util::TryStreamExt;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::signer::{SignedUrlOptions, Signer};
use object_store::{ObjectMeta, ObjectStoreExt};
use reqwest::header::{HeaderValue, IF_MATCH};
use reqwest::{Method, StatusCode};
use xxhash_rust::xxh3::xxh3_64;

use super::Bucket;
use super::upload::Putting;
use crate::adapter::remote::folder::{
    Delivery, Done, Facts, Fault, Piped, Session, Upload, Wanted,
};
use crate::adapter::remote::runtime;

/// How long a signature is good for. S3 allows clocks to be as far apart.
const SIGNED_FOR: Duration = Duration::from_secs(15 * 60);

impl From<object_store::Error> for Fault {
    /// The library's own text has times and request ids, which would make each failure look new.
    fn from(error: object_store::Error) -> Self {
        use object_store::Error::{AlreadyExists, NotFound, PermissionDenied};
        let mut root: &dyn std::error::Error = &error;
        while let Some(source) = root.source() {
            root = source;
        }
        let text = root.to_string();
        let element = |name: &str| {
            let (_, rest) = text.split_once(&format!("<{name}>"))?;
            rest.split('<').next()
        };
        let cause = match (element("Code"), element("Message")) {
            (Some(code), Some(message)) => format!("{code}: {message}"),
            (Some(code), None) => code.to_owned(),
            _ => text.trim_end_matches([':', ' ']).chars().take(300).collect(),
        };
        match error {
            AlreadyExists { .. } | NotFound { .. } | PermissionDenied { .. } => {
                Self::Refused(cause)
            }
            _ => Self::Broken(cause),
        }
    }
}

pub(super) fn if_present<T>(result: object_store::Result<T>) -> Done<Option<T>> {
    match result {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        other => Ok(Some(other?)),
    }
}

pub(super) fn key(path: &str) -> Done<Path> {
    Path::parse(path).map_err(|error| Fault::Refused(error.to_string()))
}

fn facts_of(object: &ObjectMeta) -> Facts {
    let tag = object.e_tag.as_deref().unwrap_or_default().trim_matches('"');
    let version = xxh3_64(tag.as_bytes());
    Facts { size: object.size, modified: object.last_modified.into(), version }
}

impl Bucket {
    async fn delete_if_match(&self, key: &Path, tag: HeaderValue) -> Done<StatusCode> {
        let options = SignedUrlOptions::default().with_signed_header(IF_MATCH, tag.clone());
        let url = self.store.signed_url_opts(Method::DELETE, key, SIGNED_FOR, &options).await?;
        let answer = self.http.delete(url).header(IF_MATCH, tag).send().await;
        // The URL holds the signature.
        Ok(answer.map_err(|error| Fault::broken(error.without_url()))?.status())
    }
}

impl Session for Bucket {
    fn list(
        &mut self,
        folder: &str,
        wanted: Wanted<'_>,
        each: &mut dyn FnMut(&str, Facts),
    ) -> Done {
        let (prefix, mut page_token) = (Some(folder).filter(|it| !it.is_empty()), None);
        loop {
            let delimiter = Some("/".into());
            let options = PaginatedListOptions { delimiter, page_token, ..Default::default() };
            let page = runtime().block_on(self.store.list_paginated(prefix, options))?;
            for object in &page.result.objects {
                let name = object.location.as_ref().strip_prefix(folder);
                if let Some(name) = name.filter(|name| (wanted.matches)(name)) {
                    each(name, facts_of(object));
                }
            }
            page_token = page.page_token.filter(|token| !token.is_empty());
            if page_token.is_none() {
                return Ok(());
            }
        }
    }

    fn facts(&mut self, path: &str) -> Done<Option<Facts>> {
        Ok(if_present(runtime().block_on(self.store.head(&key(path)?)))?.as_ref().map(facts_of))
    }

    fn read(&mut self, path: &str, _: u64) -> Done<Box<dyn Read + Send>> {
        let object = runtime().block_on(self.store.get(&key(path)?))?;
        Ok(Box::new(Piped::new(object.into_stream().map_err(Fault::from))))
    }

    fn create(&mut self, path: &str, delivery: &Delivery<'_>) -> Done<Box<dyn Upload>> {
        Ok(Box::new(Putting::new(self.clone(), key(path)?, delivery)))
    }

    fn remove(&mut self, path: &str) -> Done {
        if_present(runtime().block_on(self.store.delete(&key(path)?))).map(drop)
    }

    fn remove_version(&mut self, path: &str, version: u64) -> Done<bool> {
        let key = key(path)?;
        let Some(object) = if_present(runtime().block_on(self.store.head(&key)))? else {
            return Ok(true);
        };
        if facts_of(&object).version != version {
            return Ok(false);
        }
        let tag = object.e_tag.and_then(|tag| HeaderValue::try_from(tag).ok());
        let status = tag.map(|tag| runtime().block_on(self.delete_if_match(&key, tag)));
        match status.transpose()?.map(|status| status.as_u16()) {
            Some(200..300 | 404) => Ok(true),
            Some(409 | 412) => Ok(false),
            Some(status @ (408 | 429 | 500 | 502..)) => {
                Err(Fault::broken(format_args!("the server answers {status}")))
            }
            // The server takes no condition, or refuses and will say why.
            _ => self.remove(path).map(|()| true),
        }
    }
}
