//! The thread that holds the [`Folder`], and the line to it.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use tokio::sync::oneshot;

use super::folder::{Folder, Reply};
use crate::cli::inputs::ImportFlags;

const STOPPED: &str = "Reading stopped on an error of Rollscope's own. Start `rollscope view` again.";
const WAIT_FOR_FIRST_RUN: Duration = Duration::from_millis(500);
/// As much as the main thread has, where every other command reads.
const STACK_BYTES: usize = 8 << 20;

pub struct Reader(mpsc::Sender<(String, oneshot::Sender<Reply>)>);

impl Reader {
    /// Returns when the paths have been read once.
    pub async fn start(paths: Vec<PathBuf>, flags: ImportFlags) -> Result<Self, String> {
        let (requests, asked) = mpsc::channel::<(String, oneshot::Sender<Reply>)>();
        let (tell_opened, opened) = oneshot::channel();
        let read = move || match Folder::open(paths, flags) {
            Ok(mut folder) => {
                tell_opened.send(Ok(())).ok();
                for (path, reply) in asked {
                    // The page may have given up while an earlier request was answered.
                    if !reply.is_closed() {
                        reply.send(folder.get(&path)).ok();
                    }
                }
            }
            Err(cause) => drop(tell_opened.send(Err(cause))),
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(read);
        thread.map_err(|error| format!("The server cannot start: {error}."))?;
        opened.await.map_err(|_| STOPPED)??;
        Ok(Self(requests))
    }

    /// While there is no run yet, it waits for one.
    pub async fn ask(&self, path: &str) -> Reply {
        loop {
            let (reply, replied) = oneshot::channel();
            self.0.send((path.into(), reply)).ok();
            match replied.await {
                Ok(Reply::NoRunYet) => tokio::time::sleep(WAIT_FOR_FIRST_RUN).await,
                Ok(reply) => return reply,
                Err(_) => return Reply::Failed(STOPPED.into()),
            }
        }
    }
}
