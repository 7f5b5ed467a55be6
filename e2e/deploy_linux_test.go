package e2e

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/hourgate/hourgate/internal/testkit"
)

const (
	deployedKey     = "key-0123456789abcdef"
	deployedAdmin   = "admin-0123456789abcdef"
	deployedMetrics = "metrics-0123456789abcdef"
)

var deployedSecrets = []string{"HOURGATE_KEY=" + deployedKey, "HOURGATE_ADMIN_TOKEN=" + deployedAdmin}

// outlastsTheDrain checks that a supervisor leaves the time which the manual asks for.
func outlastsTheDrain(t *testing.T, grace, config string) {
	t.Helper()
	var c struct{ Shutdown struct{ Drain time.Duration } }
	check(t, yaml.Unmarshal([]byte(config), &c))
	limit, err := time.ParseDuration(grace)
	check(t, err)
	equal(t, "the time to stop in", limit, c.Shutdown.Drain+5*time.Second)
}

func keepsAdminApart(t *testing.T) {
	t.Helper()
	equal(t, "models with no key", statusOf(gatewayURL+"/v1/models", ""), http.StatusUnauthorized)
	equal(t, "usage with no token", statusOf(adminURL+"/api/v1/usage", ""), http.StatusUnauthorized)
	equal(t, "usage with the token", statusOf(adminURL+"/api/v1/usage", deployedAdmin), http.StatusOK)
	equal(t, "usage on the clients' port", statusOf(gatewayURL+"/api/v1/usage", deployedKey), http.StatusNotFound)
}

func TestDeploy_Image(t *testing.T) {
	t.Parallel()
	isolate(t)
	c := newContainer(t)
	out, err := c.command("hourgate", "serve").CombinedOutput()
	equal(t, "it refuses to start with no secrets", err != nil, true)
	contains(t, "its reason", string(out), "HOURGATE_KEY")
	equal(t, "healthy with no server", c.healthy(), false)

	c.env = append(c.env, deployedSecrets...)
	gateway := c.start("box")
	keepsAdminApart(t)
	c.addSimulator()
	equal(t, "node", c.nodeOf(relayed(t, deployedKey)), "box")
	check(t, gateway.Stop())

	minor := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(textOf(t, "../go.mod"))[1]
	contains(t, "the Dockerfile's Go", textOf(t, "../Dockerfile"), " golang:"+minor+" ")
}

func TestDeploy_Compose(t *testing.T) {
	t.Parallel()
	needs(t, "docker-compose")
	isolate(t)
	dir := t.TempDir()
	check(t, os.WriteFile(dir+"/compose.yaml", []byte(textOf(t, "../deploy/compose/compose.yaml")), 0o600))
	resolve := func(secrets ...string) *exec.Cmd {
		check(t, os.WriteFile(dir+"/.env", []byte(strings.Join(secrets, "\n")), 0o600))
		cmd := exec.Command("docker-compose", "config", "--format", "json") // this asks no engine
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		return cmd
	}
	out, _ := resolve(deployedSecrets...).CombinedOutput()
	contains(t, "with no password", string(out), "POSTGRES_PASSWORD is missing a value")
	services := gjson.Get(outputOf(t, resolve(append(deployedSecrets, "POSTGRES_PASSWORD="+testkit.PostgresPassword)...)), "services")
	service, database := services.Get("hourgate"), services.Get("postgres.environment")

	db := testkit.StartPostgres(t)
	conn, err := pgx.Connect(t.Context(), fmt.Sprintf("postgres://%s:%s@%s/postgres?sslmode=disable",
		database.Get("POSTGRES_USER"), database.Get("POSTGRES_PASSWORD"), db.Addr))
	check(t, err)
	_, err = conn.Exec(t.Context(), "CREATE DATABASE "+database.Get("POSTGRES_DB").Str)
	check(t, err)
	check(t, conn.Close(t.Context()))

	mount := service.Get(`volumes.#(type=="bind")`)
	config := textOf(t, "../deploy/compose"+strings.TrimPrefix(mount.Get("source").Str, dir)+"/hourgate.yaml")
	outlastsTheDrain(t, service.Get("stop_grace_period").Str, config)
	create := func() *container {
		c := newContainer(t)
		c.write(mount.Get("target").Str+"/hourgate.yaml", config)
		host, port, _ := net.SplitHostPort(db.Addr)
		c.write("/etc/hosts", host+" postgres\n")
		c.env = append(c.env, "PGPORT="+port)
		for name, value := range service.Get("environment").Map() {
			c.env = append(c.env, name+"="+value.Str)
		}
		return c
	}
	c := create()
	gateway := c.start(service.Get("hostname").Str)
	for _, port := range service.Get("ports.#.target").Array() {
		equal(t, "port "+port.Raw, statusOf("http://127.0.0.1:"+port.Raw+"/readyz", ""), http.StatusOK)
	}
	keepsAdminApart(t)
	c.addSimulator()
	id := relayed(t, deployedKey)
	check(t, gateway.Stop())
	equal(t, "the node, as a new container reads it", create().nodeOf(id), "hourgate")
}

// A pod is one that the API server has admitted, run as a kubelet would run it.
type pod struct {
	*container
	spec gjson.Result // of its container
}

func newPod(t *testing.T, spec gjson.Result, lookUp func(path string) gjson.Result) pod {
	t.Helper()
	p := pod{newContainer(t), spec.Get("containers.0")}
	p.user.Uid, p.user.Gid = uint32(spec.Get("securityContext.runAsUser").Int()), uint32(spec.Get("securityContext.runAsGroup").Int())
	for name, value := range lookUp("secrets/" + p.spec.Get("envFrom.0.secretRef.name").Str).Get("data").Map() {
		secret, err := base64.StdEncoding.DecodeString(value.Str)
		check(t, err)
		p.env = append(p.env, name+"="+string(secret))
	}
	for _, variable := range p.spec.Get("env").Array() {
		p.env = append(p.env, variable.Get("name").Str+"="+variable.Get("value").Str)
	}
	outputOf(t, exec.Command("sh", "-c", `chown -R 0:0 "$0" && chmod -R a=rX "$0"`, p.root)) // only volumes can be written
	for _, mount := range p.spec.Get("volumeMounts").Array() {
		at, volume := mount.Get("mountPath").Str, spec.Get(`volumes.#(name==`+mount.Get("name").Raw+`)`)
		check(t, os.RemoveAll(p.root+at))
		check(t, os.Mkdir(p.root+at, 0o755))
		if volume.Get("emptyDir").Exists() {
			check(t, os.Chmod(p.root+at, 0o777))
			continue
		}
		for name, text := range lookUp("configmaps/" + volume.Get("configMap.name").Str).Get("data").Map() {
			p.write(at+"/"+name, text.Str)
		}
	}
	return p
}

func (p pod) url(port gjson.Result) string {
	return "http://127.0.0.1:" + p.spec.Get(`ports.#(name==`+port.Raw+`).containerPort`).Raw
}

// probe names the pod by an address of its own, as a kubelet does.
func (p pod) probe(kind string) int {
	get := p.spec.Get(kind + "Probe.httpGet")
	return statusOf(p.url(get.Get("port"))+get.Get("path").Str, "", "-H", "Host: 192.0.2.7:8484")
}

func TestDeploy_Kubernetes(t *testing.T) {
	t.Parallel()
	const space = "/namespaces/hourgate/"
	cluster := startCluster(t)
	cluster.create([]byte(textOf(t, "../deploy/kubernetes/hourgate.yaml")))
	lookUp := func(path string) gjson.Result { return cluster.must("GET /api/v1"+space+path, "").Result }
	template := cluster.must("GET /apis/apps/v1"+space+"deployments/hourgate", "").Get("spec.template")
	labels := template.Get("metadata.labels").Raw
	spec := cluster.must("POST /api/v1"+space+"pods", `{metadata: {name: a, labels: %s}, spec: %s}`, labels, template.Get("spec").Raw).Get("spec")
	_, lax := cluster.call(adminToken, "POST /api/v1"+space+"pods", "{metadata: {name: lax}, spec: {serviceAccountName: hourgate, containers: [{name: c, image: c}]}}")
	cluster.refuses(lax.String(), "restricted")
	equal(t, "the budget's pods", cluster.must("GET /apis/policy/v1"+space+"poddisruptionbudgets/hourgate", "").Get("spec.selector.matchLabels").Raw, labels)
	contains(t, "the clock's image", textOf(t, "../deploy/kubernetes/clock.yaml"), "image: "+spec.Get("containers.0.image").Str+"\n")

	isolate(t)
	cluster.must("POST /api/v1"+space+"secrets",
		"{metadata: {name: hourgate}, stringData: {HOURGATE_KEY: %s, HOURGATE_ADMIN_TOKEN: %s, HOURGATE_METRICS_TOKEN: %s, DATABASE_URL: %q}}",
		deployedKey, deployedAdmin, deployedMetrics, testkit.StartPostgres(t).NewURL())
	first := newPod(t, spec, lookUp)
	outlastsTheDrain(t, spec.Get("terminationGracePeriodSeconds").Raw+"s", textOf(t, first.root+shippedConfig))
	gateway := first.start("hourgate-a")
	for _, kind := range []string{"startup", "readiness", "liveness"} {
		equal(t, kind, first.probe(kind), http.StatusOK)
	}
	for name, want := range map[string]string{"hourgate": gatewayURL, "hourgate-admin": adminURL} {
		service := lookUp("services/" + name)
		equal(t, name+"'s pods", service.Get("spec.selector").Raw, labels)
		equal(t, name+"'s port", first.url(service.Get("spec.ports.0.targetPort")), want)
	}
	keepsAdminApart(t)
	equal(t, "metrics", statusOf(adminURL+"/metrics", deployedMetrics), http.StatusOK)
	first.addSimulator()
	relayed(t, deployedKey)

	// Calls still come while the Service learns that the pod is ending.
	check(t, gateway.Signal(syscall.SIGTERM))
	await(t, "readiness to fail", func() bool { return first.probe("readiness") == http.StatusServiceUnavailable })
	id := relayed(t, deployedKey)
	check(t, gateway.Stop())

	second := newPod(t, spec, lookUp)
	defer second.start("hourgate-b").Kill()
	equal(t, "the node, as the next pod reads it", second.nodeOf(id), "hourgate-a")
}

// settingsOf returns the values of each of a unit's settings.
func settingsOf(unit string) map[string][]string {
	settings := map[string][]string{}
	for line := range strings.Lines(unit) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			settings[name] = append(settings[name], value)
		}
	}
	return settings
}

func TestDeploy_UnitIsSound(t *testing.T) {
	t.Parallel()
	needs(t, "systemd-analyze")
	unit, file := textOf(t, "../deploy/systemd/hourgate.service"), filepath.Join(t.TempDir(), "hourgate.service")
	check(t, os.WriteFile(file, []byte(strings.ReplaceAll(unit, "/usr/bin/hourgate", binary)), 0o644))
	equal(t, "complaints", outputOf(t, exec.Command("systemd-analyze", "verify", "--man=no", file)), "")
	outputOf(t, exec.Command("systemd-analyze", "security", "--offline=true", "--threshold=20", file))
	outlastsTheDrain(t, settingsOf(unit)["TimeoutStopSec"][0], textOf(t, "../deploy/systemd/hourgate.yaml"))
}

func TestDeploy_UnitsCommands(t *testing.T) {
	t.Parallel()
	isolate(t)
	unit, config := settingsOf(textOf(t, "../deploy/systemd/hourgate.service")), textOf(t, "../deploy/systemd/hourgate.yaml")
	c := newContainer(t)
	c.dir, c.env = unit["WorkingDirectory"][0], nil
	c.write(shippedConfig, config)
	outputOf(t, c.command(strings.Fields(unit["ExecStartPre"][0])...))
	cmd := c.command(strings.Fields(unit["ExecStart"][0])...)
	gateway := testkit.Start(t, cmd)
	await(t, "the gateway", c.healthy)

	validate := strings.Fields(unit["ExecReload"][0])
	outputOf(t, c.command(validate...))
	outputOf(t, exec.Command("sh", "-c", strings.ReplaceAll(unit["ExecReload"][1], "${MAINPID}", strconv.Itoa(cmd.Process.Pid))))
	await(t, "the reload", func() bool {
		return strings.Contains(curl(gatewayURL+"/metrics", ""), `hourgate_config_reloads_total{result="applied"} 1`)
	})
	c.addSimulator()
	c.nodeOf(relayed(t, ""))
	check(t, gateway.Stop())

	c.write(shippedConfig, config+"lissen: x\n")
	equal(t, "a reload reports a bad config", c.command(validate...).Run() != nil, true)

	// What the comments say to do for other machines.
	c.env = deployedSecrets
	c.write(shippedConfig, strings.NewReplacer("127.0.0.1", "0.0.0.0", "#admin", "admin", "#keys", "keys", "#  ", "  ").Replace(config))
	outputOf(t, c.command(validate...))
}

func TestDeploy_ReleaseConfigIsValid(t *testing.T) {
	t.Parallel()
	needs(t, "goreleaser")
	cmd := exec.Command("goreleaser", "check")
	cmd.Dir = ".."
	outputOf(t, cmd)
}
