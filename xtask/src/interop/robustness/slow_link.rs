//! A link on loopback that is slow, and that can be cut.

use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

/// 100 Mbit/s.
const BYTES_A_SECOND: f64 = 12.5e6;

/// It lasts as long as the process.
pub struct SlowLink {
    pub url: String,
    is_cut: Arc<AtomicBool>,
}

impl SlowLink {
    pub fn to(target: SocketAddr) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let link = Self { url: format!("http://{}", listener.local_addr()?), is_cut: Arc::default() };
        let is_cut = link.is_cut.clone();
        let connect = move |near: TcpStream| {
            let far = TcpStream::connect(target)?;
            for (from, to) in [(near.try_clone()?, far.try_clone()?), (far, near)] {
                let is_cut = is_cut.clone();
                thread::spawn(move || {
                    let _ = carry(&from, &to, &is_cut);
                    [from, to].map(|end| end.shutdown(Shutdown::Both))
                });
            }
            io::Result::Ok(())
        };
        // The client sees a failed connection as a closed one.
        thread::spawn(move || listener.incoming().for_each(|near| drop(near.and_then(&connect))));
        Ok(link)
    }

    pub fn set_cut(&self, is_cut: bool) {
        self.is_cut.store(is_cut, Relaxed);
    }
}

fn carry(mut from: &TcpStream, mut to: &TcpStream, is_cut: &AtomicBool) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    to.set_nodelay(true)?;
    loop {
        let count = from.read(&mut buffer)?;
        if count == 0 || is_cut.load(Relaxed) {
            return Ok(());
        }
        thread::sleep(Duration::from_secs_f64(count as f64 / BYTES_A_SECOND));
        to.write_all(&buffer[..count])?;
    }
}
