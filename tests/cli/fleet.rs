//! The cookbook's fleet job, over real SSH to a server on loopback that each test starts.
#![cfg(target_os = "linux")]

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command};
use std::time::Duration;

use crate::cookbook::block;
use crate::support::{Outcome, Scratch};

const HEALTHY: [&str; 3] = ["web-1", "web-2", "db.example"];

/// Every login leads to the one server, and there to a home folder of its own under `homes`.
struct Fleet {
    scratch: Scratch,
    sshd: Child,
    /// Where the login `silent` leads: it takes connections, and never answers.
    _silent: TcpListener,
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

impl Fleet {
    fn start() -> Self {
        let mut scratch = Scratch::new();
        for (file, host) in (0..12).zip(HEALTHY.iter().cycle()) {
            let function = file % 2;
            let sample = format!("app 1 1.000001: {} cpu-clock: \n\t1 f{function} (/app)\n\n", file + 1);
            scratch = scratch.with(&format!("homes/{host}/profiles/{file}.txt"), sample);
        }
        let root = scratch.path("").display().to_string();
        let (_, port) = listen();
        let (silent, silent_port) = listen();
        let server = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}server-key\nAuthorizedKeysFile {root}user-key.pub\n\
             AuthenticationMethods publickey\nStrictModes no\nDisableForwarding yes\nPidFile none\n\
             AcceptEnv LOGIN\nForceCommand {root}enter\n"
        );
        let client = format!(
            "Host silent\nPort {silent_port}\nHost *\nHostName 127.0.0.1\nPort {port}\nIdentitiesOnly yes\n\
             IdentityFile {root}user-key\nIdentityAgent none\nHostKeyAlias fleet\nSendEnv LOGIN\n\
             UserKnownHostsFile {root}known-hosts\n"
        );
        let enter = format!(
            "#!/bin/sh\ncd \"{root}homes/$LOGIN\" && PATH={root}.bin:{}:$PATH exec sh -c \"$SSH_ORIGINAL_COMMAND\"\n",
            std::path::Path::new(crate::support::BINARY).parent().unwrap().display()
        );
        // The recipe's login is the last argument but one.
        let ssh = format!("#!/bin/bash\nLOGIN=${{*: -2:1}} exec /usr/bin/ssh -F {root}ssh-config \"$@\"\n");
        let scratch = scratch.with("sshd-config", server).with("ssh-config", client);
        let scratch = scratch.with_program("enter", &enter).with_program("bin/ssh", &ssh);
        let keys = "for who in server user; do ssh-keygen -q -t ed25519 -N '' -f $who-key; done
            echo fleet $(cat server-key.pub) > known-hosts";
        scratch.shell(keys).run().ok();
        let mut command = Command::new("/usr/sbin/sshd");
        command.arg("-Df").arg(scratch.path("sshd-config")).arg("-E").arg(scratch.path("sshd.log"));
        let mut fleet = Self { sshd: command.spawn().unwrap(), scratch, _silent: silent };
        while TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_err() {
            assert!(fleet.sshd.try_wait().unwrap().is_none(), "{}", fleet.scratch.read("sshd.log"));
            std::thread::sleep(Duration::from_millis(20));
        }
        fleet
    }

    fn run(&self, script: &str) -> Outcome {
        let run = self.scratch.shell(&format!("PATH=$PWD/bin:$PATH\n{script}"));
        run.env("PARALLEL_HOME", self.scratch.path("")).run()
    }

    /// `fleet.folded` has both columns with their units, and each healthy host's own sums under its name.
    fn assert_holds_the_healthy_hosts(&self) {
        assert_eq!(
            self.run("stack-sort --alnum fleet.folded").ok(),
            "samples/count cpu-clock/nanoseconds\n\
             db.example;app;f0 2 12\ndb.example;app;f1 2 18\n\
             web-1;app;f0 2 8\nweb-1;app;f1 2 14\n\
             web-2;app;f0 2 16\nweb-2;app;f1 2 10\n"
        );
    }
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.sshd.kill().and_then(|()| self.sshd.wait()).unwrap();
    }
}

#[test]
#[ignore = "needs GNU parallel, ssh and sshd"]
fn the_job_keeps_units_and_columns_and_labels_by_host() {
    let fleet = Fleet::start();
    fleet.run(&format!("printf '%s\\n' {} > hosts\n{}", HEALTHY.join(" "), block("bash fleet"))).warns(&[]);
    fleet.assert_holds_the_healthy_hosts();
}

#[test]
#[ignore = "needs GNU parallel, ssh and sshd"]
fn hosts_that_fail_or_hang_are_named_and_spoil_nothing() {
    let fleet = Fleet::start();
    // Opening a FIFO that nobody writes to hangs, as a dead network mount does.
    let prepare = "mkdir -p homes/{damaged,stuck}/profiles homes/empty; mkfifo homes/stuck/profiles/1
        echo 'no weight' > homes/damaged/profiles/1; echo old > fleet.folded";
    let hosts = format!("printf '%s\\n' damaged stuck silent empty {} > hosts", HEALTHY.join(" "));
    let outcome = fleet.run(&format!("{prepare}\n{hosts}\nLIMIT=15\n{}", block("bash fleet")));
    outcome.exits(4, &["damaged\tstack-merge: profiles/1:1: this is in no known format"]);
    assert_eq!(fleet.scratch.read("fleet.folded"), "old\n");
    assert_eq!(fleet.run(&block("bash fleet-rest")).ok(), "damaged\nstuck\nsilent\nempty\n");
    fleet.assert_holds_the_healthy_hosts();
}
