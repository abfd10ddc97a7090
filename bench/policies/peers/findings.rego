# METADATA
# description: One entry point to the rule library and the user's rules, for OPA's server and its partial evaluation.
package peers

findings contains ["deny", finding] if some finding in data.interlock_lib.arguments.deny

findings contains ["deny", finding] if some finding in data.interlock_lib.files.deny

findings contains ["ask", finding] if some finding in data.interlock_lib.files.ask

findings contains ["deny", finding] if some finding in data.interlock_lib.http.deny

findings contains ["ask", finding] if some finding in data.interlock_lib.http.ask

findings contains ["deny", finding] if some finding in data.interlock_lib.tools.deny

findings contains ["ask", finding] if some finding in data.interlock_lib.tools.ask

findings contains ["allow", finding] if some finding in data.interlock_lib.tools.allow

findings contains ["otherwise", finding] if some finding in data.interlock_lib.tools.otherwise

findings contains ["deny", finding] if some finding in data.interlock.deny

findings contains ["ask", finding] if some finding in data.interlock.ask

findings contains ["allow", finding] if some finding in data.interlock.allow
