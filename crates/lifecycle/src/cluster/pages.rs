//! Lists, a page at a time.

use crdplane_object::Value;
use http::Method;

use super::{Cluster, JSON, encode};
use crate::Result;

const PAGE_SIZE: usize = 250;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    Whole,
    Metadata,
}

pub(crate) struct Pages<'a> {
    cluster: &'a Cluster,
    collection: String,
    detail: Detail,
    /// Empty before the first page, and gone after the last.
    token: Option<String>,
    /// The revision of the last page read.
    pub resource_version: String,
    /// How many objects follow the last page read, if the server tells.
    pub remaining: Option<u64>,
}

impl Cluster {
    /// `collection` may have a query.
    pub(crate) fn pages(&self, collection: &str, detail: Detail) -> Pages<'_> {
        Pages {
            cluster: self,
            collection: with_query(collection),
            detail,
            token: Some(String::new()),
            resource_version: String::new(),
            remaining: None,
        }
    }

    pub async fn list(&self, collection: &str) -> Result<Vec<Value>> {
        let (mut pages, mut objects) = (self.pages(collection, Detail::Whole), Vec::new());
        while let Some(page) = pages.next().await? {
            objects.extend(page);
        }
        Ok(objects)
    }

    /// Visits each object without holding more than a page.
    pub(crate) async fn each(
        &self,
        collection: &str,
        detail: Detail,
        mut visit: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let mut pages = self.pages(collection, detail);
        while let Some(page) = pages.next().await? {
            page.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    pub async fn count(&self, collection: &str) -> Result<u64> {
        let (mut pages, mut count) = (self.pages(collection, Detail::Metadata), 0);
        let mut size = 1;
        while let Some(page) = pages.next_of(size).await? {
            count += page.len() as u64;
            if let Some(remaining) = pages.remaining {
                return Ok(count + remaining);
            }
            size = PAGE_SIZE;
        }
        Ok(count)
    }
}

/// `path`, ready for one more parameter.
pub(super) fn with_query(path: &str) -> String {
    format!("{path}{}", if path.contains('?') { '&' } else { '?' })
}

impl Pages<'_> {
    pub async fn next(&mut self) -> Result<Option<Vec<Value>>> {
        self.next_of(PAGE_SIZE).await
    }

    pub async fn next_of(&mut self, size: usize) -> Result<Option<Vec<Value>>> {
        let accept = match self.detail {
            Detail::Whole => JSON,
            Detail::Metadata => "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json",
        };
        while let Some(token) = &self.token {
            let path = format!("{}limit={size}&continue={}", self.collection, encode(token));
            match self.cluster.call(Method::GET, &path, accept, Vec::new()).await {
                Ok(mut list) => {
                    let metadata = list.metadata();
                    self.token = metadata["continue"].as_str().filter(|token| !token.is_empty()).map(Into::into);
                    self.resource_version = list.resource_version().into();
                    self.remaining = metadata["remainingItemCount"].as_i64().and_then(|count| count.try_into().ok());
                    return Ok(Some(std::mem::take(list.entry("items").make_list())));
                }
                // The snapshot expired. The fresh token goes on from the same name, so no object is missed.
                Err(error) => match error.status().map(|status| &status.continue_token) {
                    Some(fresh) if error.has_code(410) && !fresh.is_empty() && fresh != token => {
                        self.token = Some(fresh.clone());
                    }
                    _ => return Err(error),
                },
            }
        }
        Ok(None)
    }
}
