//! Finds a hosted pack's pieces beside its `run.json`.

use std::cell::RefCell;
use std::rc::Rc;

use futures::FutureExt;

use crate::engine::failure::{Failure, Remedy};
use crate::engine::http::{Address, Http};
use crate::import::pack::Pieces;
use crate::store::{Chunks, ReadError};

/// A redirect may move a whole pack, or lead each file to a signed address of its own. So pieces are looked for
/// beside the final address and then beside the given one, until one has been found.
pub struct PackFolder {
    given: Address,
    moved_to: RefCell<Option<Address>>,
    /// The address that the last piece was found beside.
    found_beside: RefCell<Option<Address>>,
}

impl PackFolder {
    pub fn new(given: Address) -> Rc<Self> {
        Rc::new(Self { given, moved_to: RefCell::default(), found_beside: RefCell::default() })
    }

    pub fn set_redirect(&self, moved_to: Option<Address>) {
        if self.moved_to.replace(moved_to) != *self.moved_to.borrow() {
            self.found_beside.take();
        }
    }

    pub fn pieces(self: Rc<Self>, http: Rc<Http>) -> Rc<Pieces> {
        Pieces::new(move |_, path| {
            let (folder, http, path) = (self.clone(), http.clone(), path.to_string());
            async move { folder.fetch(&http, &path).await.map_err(piece_error) }.boxed_local()
        })
    }

    async fn fetch(&self, http: &Http, path: &str) -> Result<Box<dyn Chunks>, Failure> {
        let fetch_beside = async |manifest: &Address| -> Result<Box<dyn Chunks>, Failure> {
            let response = http.get(&http.address_in(manifest, path)?).await?;
            self.found_beside.replace(Some(manifest.clone()));
            Ok(response.body)
        };
        let found_beside = self.found_beside.borrow().clone();
        let moved_to = self.moved_to.borrow().clone();
        match (found_beside, moved_to) {
            (Some(manifest), _) => fetch_beside(&manifest).await,
            (None, Some(moved_to)) => match fetch_beside(&moved_to).await {
                Ok(body) => Ok(body),
                Err(failure) => fetch_beside(&self.given).await.or(Err(failure)),
            },
            (None, None) => fetch_beside(&self.given).await,
        }
    }
}

fn piece_error(failure: Failure) -> ReadError {
    let advice = if failure.remedy == Remedy::None { " If the run has been packed again, open it again." } else { "" };
    ReadError::Failed(failure.message + advice)
}
