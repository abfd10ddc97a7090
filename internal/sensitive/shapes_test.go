package sensitive_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/sensitive"
)

var secrets = &sensitive.Scanner{Mask: []string{sensitive.Secret}}

// shapes have § for a secret, and ¶ for one of letters alone.
var shapes = []string{
	// A name and a value in two fields.
	"env:\n  - name: DB_PASSWORD\n    value: §\n  - name: DB_HOST\n    value: db1.internal",
	"- name: DB_PASSWORD\n  value: ¶\n", "- name: \"API_KEY\"\n  value: \"§\"", "- value: §\n  name: API_KEY\n- name: MODE\n  value: blue2green",
	`{"Key": "API_KEY", "Value": "§"}`, `{"Value": "§", "Key": "API_KEY"}`, `[{"option_name": "smtp_password", "option_value": "¶"}]`,
	`{"Name": "/shop/db", "Type": "SecureString", "Value": "§"}`, `{"a": {"value": "§", "type": "string", "sensitive": true}}`,
	`{"db_password": {"value": "§"}}`, `{"SecretString": "§"}`, `{"Env": ["DB_PASSWORD=§"]}`,
	"cut short: {\n  \"Name\": \"/shop/db/password\",\n  \"Type\": \"String\",\n  \"Value\": \"§\",", "x \"db_password\": {\n  \"sensitive\": true,\n  \"value\": \"§\"\n",
	"db_password:\n  type: string\n  value: §", "env {\n  name  = \"DB_PASSWORD\"\n  value = \"§\"\n}", "{ name: 'API_KEY', value: '§' },",
	`<property name="password" value="§"/>`, `<add value="§" key="ApiKey" />`, `<entry key="db.password">§</entry>`,
	"<property>\n  <name>db.password</name>\n  <value>§</value>\n</property>", "<key>APIKey</key>\n<string>§</string>", "<apiKey>§</apiKey>",
	`{"db_password":{"sensitive":false,"type":"string","value":"§"}}`, "variable \"db_password\" {\n  type = string\n  default = \"§\"\n}",
	"   - name: DB_PASSWORD\n-    value: §\n+    value: §\n",
	// A heading and its column.
	"user,password\nann,§\nbob,¶", "password;user\n§;ann", "\"user\",\"api_key\"\r\n\"Lee, Ann\",\"§\"\r\n", "id\tPassword\tnote\n1\t¶\ttwo words",
	"| user | password |\n|---|---|\n| ann | ¶ |\n\n| a | timeout |", " id | api_key \n----+------\n  1 | §\n(1 row)", " password \n----------\n §\n(1 row)",
	"+------+----------+\n| user | password |\n+------+----------+\n| ann  | § |\n+------+----------+", "NAME   API_KEY   AGE\nci     §   3d",
	"│ user │ token │\n├──────┼───────┤\n│ ann │ § │", "name,value\nDB_HOST,db1.internal\nDB_PASSWORD,§", "-[ RECORD 1 ]--\nuser     | ann\npassword | §\nrole     | admin",
	`{"columns":["user","password"],"rows":[["ann","§"],["bob","¶"]]}`, `{"values":[["user","token"],["ann","§"]]}`,
	"INSERT INTO users (id, `password`, note) VALUES (1, '¶', 'a, (b'),\n(2, '§', now());", "COPY users (id, password) FROM stdin;\n1\t§\n\\.",
	// Colours.
	"\x1b[01;31mDB_PASSWORD\x1b[m\x1b[K=§", "{ apiKey: \x1b[32m'§'\x1b[39m }", "\x1b[36mpassword=\x1b[0m§\x1b(B\x1b[m", `cut short: "\u001b[36mpassword=\u001b[0m§`,
	// The next line, and calls.
	"const apiKey =\n  \"§\";", "password: >-\n  ¶\nuser: ann1234", "db:\n  api_key: |\n    §\n  host: db1", "password:\n  §", "TOKEN = (\n    '§'\n)",
	`define('DB_PASSWORD', '¶');`, `os.getenv("DB_PASSWORD", "§")`, `env("API_KEY", default="§")`, `props.put("db.password", "§");`,
	`process.env.DB_PASSWORD || '¶'`, `env["API_KEY"] ?? "§"`, `os.getenv("API_KEY") or "§"`, `${DB_PASSWORD:-¶}`, `h.Set("Authorization", "Basic §")`,
	"ENV DB_PASSWORD ¶", "requirepass §", "aws configure set aws_secret_access_key §", "gh --token § list", "API_KEY_2=§", "postgres://app:¶@db", `#define WIFI_PASSWORD "¶"`, "DB_PASSWORD_PROD=¶",
	`{"password": "¶"}`, `password = "¶"`,
	`{"Args":["--password","§","--verbose"]}`, `command: ["redis-server", "--requirepass", "§"]`, "args:\n- --db-password\n- §", `~ password = "§" -> "§"`,
	"CREATE USER a IDENTIFIED BY '¶';", `ds.setPassword("§");`, `char password[] = "§";`, `password <- "§"`, `{:password "§"}`, "<password><![CDATA[§]]></password>",
	"password: &pw §", "POSTGRES_PASSWORD: ${PW:-§}", "DB_PW=§", "REDIS_AUTH=§", `psk="§"`, "f(password=§, user=ann)",
	// A place.
	"app:¶@tcp(db:3306)/app", "sqlcmd -U sa -P §",
	"mysql -u root -p§ shop", "mysqldump -p'¶' shop", "curl -s \\\n  -u admin:§ https://example.com", "sshpass -p ¶ ssh host", "redis-cli -a § ping",
	"docker login -u ann -p §", "Set-Cookie: session=§; Path=/; HttpOnly", "Cookie: theme=dark; sid=§; lang=en", `{"set-cookie": ["a=§; Secure"]}`,
	"machine example.com login ann password ¶", "machine example.com\n  login ann\n  password ¶\n", "db.example.com:5432:shop:ann:¶",
	// Other languages.
	"senha=§", "Passwort: §", "contraseña: §", "ПАРОЛЬ: §", "Пароль: §", "パスワード: §", "비밀번호: §", "mot de passe : §", "数据库密码：§", `{"hasło": "¶"}`,
}

var fill = strings.NewReplacer("§", random[:24], "¶", "letmein")

func masked(shape string) string {
	return strings.NewReplacer("§", hidden, "¶", hidden).Replace(shape)
}

// margins are what tools put before each line.
var margins = []func(line int) string{
	func(int) string { return "" },
	func(line int) string { return fmt.Sprintf("%6d\t", line+9) },
	func(line int) string { return fmt.Sprintf("%d:", line+9) },
	func(line int) string { return fmt.Sprintf("2031-03-09T14:05:%02dZ ", line) },
}

func withMargin(text string, margin func(int) string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = margin(i) + lines[i]
	}
	return strings.Join(lines, "\n")
}

func TestSecretsInEverydayShapes(t *testing.T) {
	for _, shape := range shapes {
		text, want := fill.Replace(shape), masked(shape)
		if got := secrets.Text(text).Masked; got != want {
			t.Errorf(" got %q\nwant %q", got, want)
		}
		if again := all.Text(want).Masked; again != want {
			t.Errorf("%q is masked again, to %q", want, again)
		}
		if lost := secrets.Overwritten([]byte(text), want); lost == "" {
			t.Errorf("%q may be written over %q", want, text)
		}
	}
}

func TestMarginsHideNothing(t *testing.T) {
	for _, shape := range []string{
		"- name: DB_PASSWORD\n  value: §\n- name: DB_HOST\n  value: db1a2b3c", "db:\n  password: >-\n    ¶\n  user: ann1234", "const apiKey =\n  \"§\";",
		"user,password\nann,¶", "password,user\n¶,ann", "| user | token |\n|---|---|\n| ann | § |", "db_password:\n  value: §",
	} {
		for _, margin := range margins {
			shape := withMargin(shape, margin)
			if got := secrets.Text(fill.Replace(shape)).Masked; got != masked(shape) {
				t.Errorf(" got %q\nwant %q", got, masked(shape))
			}
		}
	}
}

func TestPartOfAPrivateKey(t *testing.T) {
	line := strings.Repeat(random, 2)[:64]
	begin, end := "-----BEGIN PRIVATE "+"KEY-----\n", "\n-----END PRIVATE "+"KEY-----"
	for _, key := range []string{
		begin + line + "\n" + line, begin + line + "\n" + line[:20], line + "\n" + line + "\nq7Lm" + end,
		begin + "Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n" + line + "\n" + line,
	} {
		for _, margin := range append(margins, func(int) string { return "web-1  | " }) {
			got := secrets.Text(withMargin("first\n"+key+"\nlast words", margin)).Masked
			if strings.Contains(got, "q7Lm") || !strings.Contains(got, "first\n") || !strings.HasSuffix(got, "last words") {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestNeighboursOfThoseShapes(t *testing.T) {
	for _, text := range []string{
		"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: shop-db\n      key: password\n- name: REGION\n  value: euwest1a",
		`[{"name":"password"},{"name":"region","value":"euwest1a"}]`, `{"name":"password","value":"${DB_PASSWORD}"}`, `{"sensitive":false,"value":"euwest1a"}`,
		`<input type="password" name="password" value=""/><input name="user" value="ann1234"/>`, `<string name="password">Passwort</string>`,
		"user,last_login\nann,2031-01-05", "| option | meaning |\n|---|---|\n| password | For the login |\n| timeout | In seconds |",
		"login(user, password,\n  retries, limit2)", "type T struct {\n\tPassword  string\n\tUsername  string\n}", "web-1  | Enter password\nweb-1  | starting",
		"Password\n--------\nChoose a long one.", `[["password","Password"],["email","Email"]]`, `{"fields":["user","password"],"next":{"rows":1}}`,
		"\x1b[32mPASS\x1b[0m 12 tests", "Password:\nLast login: Mon", "PASSWORD=\nPORT=ab12345", "if password:\n    retry1=True", "password:\n  type: string\n  minLength: 8",
		`os.getenv("DB_PASSWORD")`, `only('password', 'username')`, `["password", "sha256sum"]`, `flag.String("password", "", "the password")`, `get("DB_PASSWORD", "PGPASSWORD")`,
		`'password' => 'required|string|min:8'`, `password: 'Mot de passe',`, `{"password": "Wachtwoord"}`, `{"password": "string"}`, "A senhora chegou às 10h",
		"mkdir -pv build && ssh -p2222 host", "mysql -u root -p shop", "mysql -e x; cp -prv1 a b", "docker run -p3306:3306 mysql", "curl -u ann https://example.com:8080",
		"curl -u user:password example.com", "Cookie: theme=dark; lang=en-GB", "a login password prompt", "password uint64", "localhost:5432:shop",
		"curl --user ann:password localhost:5000/a1", "#define set_private_key ed25519_sha512_set_key", "BAD_TOKEN=0x10100,", `INVALID_PASSWORD = "28P01"`,
		`{"arn":"arn:aws:secretsmanager:eu-west-1:123456789012:secret:Shop-a1b2c3"}`, "https://user:pass@example.com",
		`<a href="#std-PASSWORD">setting</a>`, `password = '#{password}'`, "pkcs11:token=My%20Token%20Name;id=45", "https://a:b@example.com",
		"password: @DB1_PASSWORD", `<input name="password" required>` + "\n" + `<input type="submit" value="Register">`,
		"-----END PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\n" + random + "\n-----END CERTIFICATE-----",
		`{"password":"varchar(255)"}`, `{"password":"too_short"}`, "password: sha256Hash,", `password: '#password-input'`, `["--password","--verbose"]`,
		`{"from":13000000000,"to":14000000000}`, "INSERT INTO u (name, password) VALUES ('ann1234', $1)", "token = ctx.getToken(user2)",
		"api_key: ApiGatewayApiKey", "private_key: x25519.X25519PrivateKey", "token = _RunVarToken(self, old)", "k.PrivateKey = k.PrivateKey[1:]",
		"logo: " + base64.StdEncoding.EncodeToString([]byte("an ordinary text, in base64")),
		"[protocol://][user[:password]@]host", `https?://([^\s:@]+:[^\s:@]*@)?`, `'id_password' => 'user_pass'`,
	} {
		if got := all.Text(text).Masked; got != text {
			t.Errorf("%q\nbecame %q", text, got)
		}
	}
}

func TestSecretsInBase64(t *testing.T) {
	for _, text := range []string{"-----BEGIN PRIVATE " + "KEY-----\n" + random + random + "\n", "postgres://app:letmein@db/app", `{"auths":{"r":{"password":"letmein"}}}`} {
		for _, shape := range []string{"data:\n  item: §\nkind: Secret", `{"data":{"item":"§"}}`} {
			if got := secrets.Text(strings.ReplaceAll(shape, "§", base64.StdEncoding.EncodeToString([]byte(text)))).Masked; got != masked(shape) {
				t.Errorf("with %q: %q", text, got)
			}
		}
	}
}

func TestAPasswordThatIsANumber(t *testing.T) {
	if got := secrets.Text(`{"password":849201,"token":84920173}`).Masked; got != `{"password":"`+hidden+`","token":84920173}` {
		t.Errorf("got %s", got)
	}
}

// Without quotes, a few generated passwords read as code.
func TestGeneratedPasswords(t *testing.T) {
	const alphabet, tries = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!@#$%&*()-_=+[]{}<>:?/", 1000
	for shape, most := range map[string]int{`{"password":"§"}`: 5, "DB_PASSWORD=§\n": 20, "    DB_PASSWORD:  §\n": 50, "- name: DB_PASSWORD\n  value: §\n": 50, "known": 5} {
		chance, missed := rand.New(rand.NewPCG(5, 6)), 0
		for range tries {
			password := make([]byte, 16)
			for i := range password {
				password[i] = alphabet[chance.IntN(len(alphabet))]
			}
			s, text := secrets, strings.ReplaceAll(shape, "§", string(password))
			if shape == "known" {
				s, text = knowing(sensitive.SecretsIn("DB_PASSWORD="+string(password))...), string(password)
			}
			if got := s.Text(text).Masked; strings.Contains(got, string(password[:4])) || strings.Contains(got, string(password[12:])) {
				missed++
			}
		}
		t.Logf("%q: %d of %d are missed", shape, missed, tries)
		if missed > most {
			t.Errorf("that is over %d", most)
		}
	}
}
