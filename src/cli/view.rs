//! `rollscope view`: serves the viewer, and the runs under some paths as live packs.
//!
//! One thread reads the runs, since the importer is not made to be shared, and the server asks it for what it needs.
//! No request names a file: the server has only the viewer's own files, and what that thread has made.

mod access;
mod folder;
mod launch;
mod live_pack;
mod reader;
mod server;

use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::process::ExitCode;

use futures::future::{self, Either};
use futures::{FutureExt, pin_mut};
use tokio::net::TcpListener;

use self::access::Access;
use self::reader::Reader;
use super::inputs::ImportFlags;
use super::site::Site;
use super::terminal::{print, warn};

/// Without `--port`, the first of these that is free is taken. A steady port keeps a tunnel useful.
const USUAL_PORTS: std::ops::Range<u16> = 8737..8757;

#[derive(clap::Args)]
pub struct Arguments {
    /// The port to listen on; 0 takes any free one. The default is the first free one from 8737.
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// The address to listen on. Any but loopback lets other machines connect, without encryption.
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
    /// A host name that the browser may use besides localhost, such as that of a notebook's proxy.
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// Does not open a browser.
    #[arg(long)]
    no_open: bool,
    /// Stops when standard input closes, so that it ends with the program that started it.
    #[arg(long)]
    until_stdin_closes: bool,
    #[command(flatten)]
    import: ImportFlags,
    /// Files or folders. With none, it shows the examples.
    paths: Vec<PathBuf>,
}

pub fn run(arguments: &Arguments, site_archive: Option<&'static [u8]>) -> Result<ExitCode, String> {
    let site = Site::new(site_archive)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| format!("The server cannot start: {error}."))?;
    let outcome = runtime.block_on(async {
        let (stopping, serving) = (told_to_stop(arguments.until_stdin_closes), serve(arguments, site));
        pin_mut!(stopping, serving);
        match future::select(stopping, serving).await {
            Either::Left(((), _)) => Ok(()),
            Either::Right((outcome, _)) => outcome,
        }
    });
    // Neither a reading nor a wait on standard input is worth finishing.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(arguments: &Arguments, site: Site) -> Result<(), String> {
    let listener = listen(arguments.host, arguments.port).await?;
    let socket = listener.local_addr().map_err(|error| format!("The server cannot start: {error}."))?;
    let access = Access::new(arguments.host, &arguments.allow_host)?;
    let reader = match &arguments.paths[..] {
        [] => None,
        paths => Some(Reader::start(paths.into(), arguments.import.clone()).await?),
    };

    let address = launch::address(socket, access.token());
    print(&format!("{address}\n"))?;
    launch::advice(socket).iter().for_each(|line| warn(line));
    // It is removed when the server stops.
    let _launch_page = (!arguments.no_open).then(|| launch::open_browser(&address));
    server::serve(listener, access, site, reader).await.map_err(|error| format!("The server stopped: {error}."))
}

async fn listen(host: IpAddr, port: Option<u16>) -> Result<TcpListener, String> {
    if port.is_none() {
        for port in USUAL_PORTS {
            if let Ok(listener) = TcpListener::bind((host, port)).await {
                return Ok(listener);
            }
        }
    }
    let port = port.unwrap_or(0);
    let refused = |error: std::io::Error| {
        format!("Cannot listen on port {port} of {host}: {}. --port 0 takes any free one.", error.kind())
    };
    TcpListener::bind((host, port)).await.map_err(refused)
}

async fn told_to_stop(watches_stdin: bool) {
    let mut reasons = vec![tokio::signal::ctrl_c().map(drop).boxed_local()];
    #[cfg(unix)]
    if let Ok(mut signal) = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()) {
        reasons.push(async move { signal.recv().map(drop).await }.boxed_local());
    }
    if watches_stdin {
        let reading = tokio::task::spawn_blocking(|| std::io::copy(&mut std::io::stdin(), &mut std::io::sink()));
        reasons.push(reading.map(drop).boxed_local());
    }
    future::select_all(reasons).await;
}
