//! Gets the user to the server: its address, a tunnel to it, and a browser.

use std::env;
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use tempfile::NamedTempFile;

use crate::cli::terminal::warn;

/// Batch schedulers set these in a job, which runs on another machine than the one that the user signed in to.
const JOB_VARIABLES: [&str; 3] = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"];

pub fn address(socket: SocketAddr, token: &str) -> String {
    if socket.ip().is_unspecified() {
        return format!("http://{}:{}/{token}/", machine_name(), socket.port());
    }
    format!("http://{socket}/{token}/")
}

/// What to know besides the address.
pub fn advice(socket: SocketAddr) -> Vec<String> {
    let mut lines = Vec::new();
    if !socket.ip().is_loopback() {
        lines.push(
            "Other machines can connect, and nothing is encrypted. Whoever has the address can read the runs.".into(),
        );
    } else if let Some(command) = tunnel_command(socket) {
        lines.push("To open it from your own computer, first run this there:".into());
        lines.push(command);
    }
    lines.push("Ctrl-C stops the server.".into());
    lines
}

fn tunnel_command(socket: SocketAddr) -> Option<String> {
    let is_in_job = JOB_VARIABLES.into_iter().any(is_set);
    if !is_over_ssh() && !is_in_job {
        return None;
    }
    let user = env::var("USER").map(|user| user + "@").unwrap_or_default();
    let login_node = env::var("SLURM_SUBMIT_HOST").ok().filter(|host| is_in_job && *host != machine_name());
    let jump = login_node.map(|host| format!(" -J {user}{host}")).unwrap_or_default();
    // The client's address and port, and then the server's.
    let connection = env::var("SSH_CONNECTION").unwrap_or_default();
    let ssh_port = connection.split(' ').nth(3).filter(|port| *port != "22" && jump.is_empty());
    let ssh_port = ssh_port.map(|port| format!(" -p {port}")).unwrap_or_default();
    let local = match socket.ip() {
        IpAddr::V4(Ipv4Addr::LOCALHOST) => socket.port().to_string(),
        _ => socket.to_string(),
    };
    Some(format!("ssh -L {local}:{socket} -N{jump}{ssh_port} {user}{}", machine_name()))
}

/// Opens a browser, if this machine has a screen. Every user can see a process's arguments, so the browser is given
/// a private file that leads to the address, and never the token itself.
pub fn open_browser(address: &str) -> Option<NamedTempFile> {
    let has_screen = !cfg!(target_os = "linux") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
    if !is_set("BROWSER") && (is_over_ssh() || !has_screen) {
        return None;
    }
    let mut page = tempfile::Builder::new().prefix("rollscope-").suffix(".html").tempfile().ok()?;
    let refresh = format!("<meta http-equiv=\"refresh\" content=\"0; url={address}\">");
    writeln!(page, "<!doctype html><title>Rollscope</title>{refresh}<a href=\"{address}\">Open Rollscope</a>").ok()?;
    let path = page.path().to_owned();
    // Some browsers return only when they are closed.
    std::thread::spawn(move || {
        if opener::open_browser(path).is_err() {
            warn("No browser could be started. Open the address yourself.");
        }
    });
    Some(page)
}

fn is_over_ssh() -> bool {
    ["SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"].into_iter().any(is_set)
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn machine_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}
