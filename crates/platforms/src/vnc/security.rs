//! Chooses among the ways of logging in that a server offers.

use super::Address;
use crate::is_loopback;

/// The type under which a server offers TLS.
pub const VENCRYPT: u32 = 19;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Security {
    pub code: u32,
    pub has_tls: bool,
    pub login: Login,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Login {
    Open,
    /// The password answers a challenge.
    Challenge,
    UserAndPassword,
}

/// The best first. TLS without a certificate is left out, since it says nothing of who is at the other end.
const KNOWN: [(u32, bool, Login); 5] = [
    (262, true, Login::UserAndPassword),
    (261, true, Login::Challenge),
    (260, true, Login::Open),
    (2, false, Login::Challenge),
    (1, false, Login::Open),
];

/// A server that offers TLS is never used without it.
pub fn choose(offered: &[u32], address: &Address) -> Result<Security, String> {
    let known = KNOWN.map(|(code, has_tls, login)| Security {
        code,
        has_tls,
        login,
    });
    let mut known = known
        .into_iter()
        .filter(|it| offered.contains(&it.code))
        .peekable();
    let best = *known.peek().ok_or_else(|| {
        format!("it offers only the security types {offered:?}: turn on X509Vnc, X509Plain or VncAuth there")
    })?;
    if !best.has_tls && address.ca_file.is_some() {
        return Err(
            "it offers no TLS with a certificate, which ca_file asks for: turn on X509Vnc there"
                .into(),
        );
    }
    if !best.has_tls && !is_loopback(&address.host) && !address.allows_unencrypted {
        return Err("it offers no TLS with a certificate, so keys and screens would cross the network unencrypted: \
            turn on X509Vnc there, use an SSH tunnel, or add ?unencrypted=true on a network that you trust".into());
    }

    let can_log_in = |login| match login {
        Login::Open => true,
        Login::Challenge => address.password.is_some(),
        Login::UserAndPassword => address.password.is_some() && address.user.is_some(),
    };
    let usable = known.find(|it| it.has_tls == best.has_tls && can_log_in(it.login));
    usable.ok_or_else(|| match address.password {
        None => "it wants a password: add ?password_file=FILE or ?password_env=NAME".into(),
        Some(_) => "it wants a user's name too: add &user=NAME".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_safest_type_that_can_be_used_is_chosen() {
        for (address, offered, expected) in [
            ("localhost", &[1][..], Ok(1)),
            ("localhost", &[258, 2], Err("wants a password")),
            ("localhost?password_env=P", &[258, 2], Ok(2)),
            ("localhost?password_env=P", &[2, 262, 261], Ok(261)),
            ("localhost?password_env=P&user=ann", &[2, 262, 261], Ok(262)),
            ("localhost?password_env=P", &[2, 262], Err("&user=")),
            ("localhost?ca_file=ca.pem", &[1], Err("ca_file asks for")),
            ("vm?password_env=P", &[258, 2], Err("unencrypted=true")),
            ("vm?password_env=P&unencrypted=true", &[2], Ok(2)),
            ("vm?unencrypted=true", &[1, 260], Ok(260)),
            ("vm", &[30, 256], Err("[30, 256]")),
        ] {
            match (choose(offered, &address.parse().unwrap()), expected) {
                (Ok(chosen), Ok(code)) => assert_eq!(chosen.code, code, "{address}"),
                (Err(why), Err(words)) => assert!(why.contains(words), "{address}: {why}"),
                (chosen, _) => panic!("{address}: {chosen:?}"),
            }
        }
    }
}
