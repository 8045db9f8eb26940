//! Running the real binary on a pseudo-terminal.

use std::fs::File;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

/// So long that only a program which hangs takes it.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    /// The program's end.
    pub device: File,
    #[cfg_attr(not(feature = "view"), expect(dead_code))]
    keyboard: File,
    screen: Receiver<Vec<u8>>,
    /// What has been written to the screen since the last wait.
    unread: Vec<u8>,
}

impl Terminal {
    pub fn new(width: u16, height: u16) -> Self {
        let ours = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&ours).and_then(|()| pty::unlockpt(&ours)).unwrap();
        let name = pty::ptsname(&ours, Vec::new()).unwrap();
        let flags = rustix::fs::OFlags::RDWR | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let device = File::from(rustix::fs::open(name, flags, rustix::fs::Mode::empty()).unwrap());
        let keyboard = File::from(ours);
        let mut reader = keyboard.try_clone().unwrap();
        let (sender, screen) = mpsc::channel();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = reader.read(&mut chunk)
                && sender.send(chunk[..length].to_vec()).is_ok()
            {}
        });
        let terminal = Self { device, keyboard, screen, unread: Vec::new() };
        terminal.resize(width, height);
        terminal
    }

    pub fn resize(&self, width: u16, height: u16) {
        let size = Winsize { ws_row: height, ws_col: width, ws_xpixel: 0, ws_ypixel: 0 };
        termios::tcsetwinsize(&self.device, size).unwrap();
    }

    /// Starts a command with this as its standard output and its controlling terminal.
    pub fn start(&self, command: &mut Command) -> Child {
        let device = self.device.try_clone().unwrap();
        let take_control = move || {
            // Tests that run in the background or under `nohup` ignore these, and so would their children.
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                // SAFETY: the default action is no handler of ours.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(&device)?)
        };
        // SAFETY: between fork and exec, the closure makes system calls and nothing else.
        unsafe { command.pre_exec(take_control) };
        command.stdout(self.device.try_clone().unwrap()).spawn().unwrap()
    }

    #[cfg(feature = "view")]
    pub fn press(&mut self, keys: &str) {
        std::io::Write::write_all(&mut self.keyboard, keys.as_bytes()).unwrap();
    }

    /// Waits for a text, and returns all that was written before it.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        loop {
            if let Some(start) = memchr::memmem::find(&self.unread, text.as_bytes()) {
                let before = String::from_utf8_lossy(&self.unread[..start]).into_owned();
                self.unread.drain(..start + text.len());
                return before;
            }
            match self.screen.recv_timeout(PATIENCE) {
                Ok(chunk) => self.unread.extend(chunk),
                Err(_) => panic!("no {text:?} in {}", self.unread.escape_ascii()),
            }
        }
    }
}
