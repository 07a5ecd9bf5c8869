/* The catalogue: services, schedules, the kernel, and containers. */
#include "plan/bound/catalogue-row.h"

#define BUS_CALLS "*StartTransientUnit *SetEnvironment *OpenMachineShell *unixexec:*"
#define COMPOSE_SYNTAX (PB_SYNTAX_IN_ORDER | PB_SYNTAX_UNABRIDGED)
#define COMPOSE_OPTIONS "-p= --project-name= --profile= --env-file= --ansi= --progress="
#define COMPOSE_FILES "compose.yaml compose.yml docker-compose.yaml docker-compose.yml"

/* A compose file says what runs, and with which of the host's directories. */
static const PbTrait COMPOSE[] = {
    {PB_RUNS_CODE, PB_BY_OPERAND, .matching = "run exec attach"},
    {PB_RUNS_FILE, PB_BY_OPTION,
     "-f= --file= --project-directory=", .command = "up create build watch"},
    {PB_RUNS_FILE, .without = "-f --file --project-directory", .command = "up create build watch"},
    {PB_CLASS_NONE},
};

static const PbCatalogueRow SYSTEMCTL[] = {
    {"link enable reenable", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .matching = "*/*"}),
     .changeable = "systemctl link /home/alice/a.service; systemctl --now enable ./a.service",
     .plain = "systemctl enable --now nginx; systemctl link /opt/a.service"},
    {"edit set-environment import-environment switch-root", .traits = PB_TRAITS({PB_RUNS_CODE}),
     .opaque = "systemctl edit --stdin a; systemctl --no a edit b; "
               "systemctl --what a set-environment LD_PRELOAD=a"},
    {NULL},
};

static const PbCatalogueRow DOCKER[] = {
    {"run runlabel exec create debug unshare ssh attach", .traits = PB_TRAITS({PB_RUNS_CODE}),
     .opaque = "docker run a; docker -H a exec b id; podman unshare id; docker create a id"},
    {"container image buildx builder service machine healthcheck", PB_SYNTAX_IN_ORDER,
     .commands = DOCKER, .opaque = "docker container run a; podman machine ssh",
     .plain = "docker container ls; docker image prune -f"},
    {"build bud", PB_SYNTAX_UNABRIDGED,
     "-q --no-cache --pull? --push --load --rm -ot= --tag= --build-arg= --target= --platform= "
     "--label= --network= --progress= --output=",
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND}, {PB_RUNS_FILE, PB_BY_OPTION, "-f= --file="}),
     .within = "Dockerfile Containerfile", .opaque = "docker build -",
     .changeable = "docker build -t a .; docker buildx build -f=/home/alice/a /opt/a",
     .plain = "docker build --no-cache -t a /opt/a"},
    {"compose", COMPOSE_SYNTAX, COMPOSE_OPTIONS, COMPOSE, .within = COMPOSE_FILES,
     .opaque = "docker compose exec a id; docker compose -f - up",
     .changeable = "docker compose up -d; docker compose -f a.yml up",
     .plain = "docker compose logs -f a; docker compose -f a.yml ps; docker compose -f /opt/a up"},
    {"play kube stack", 0, NULL,
     PB_TRAITS({PB_RUNS_PACKAGE, PB_BY_EVERY_OPERAND, .skip = 1, .command = "kube play"},
               {PB_RUNS_FILE, PB_BY_OPTION, "-c= --compose-file="}),
     .changeable = "podman kube play a.yml; podman play kube a; docker stack deploy -c a.yml b",
     .plain = "docker stack ls; podman kube generate a"},
    {"logs start stop restart kill rm rmi inspect pull push top port stats tag cp",
     .plain = "docker logs run; docker restart shell"},
    {"*", 0, NULL, PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "run exec shell"}),
     .opaque = "docker sandbox run a", .plain = "docker network create a; docker volume ls"},
    {NULL},
};

const PbCatalogueRow PB_CATALOGUE_SYSTEM[] = {
    {"adduser useradd usermod chsh getent journalctl logger loginctl lsof fuser ps pgrep pkill "
     "pidof killall top  update-alternatives atq atrm",
     .plain = "useradd -s /bin/bash -c Bob bob; pgrep -c bash; journalctl -e -u node; "
              "lsof -c python3; logger 'sh -c failed'; atq"},
    {"systemctl", 0,
     "-afilqr --now --user --system --no-pager --no-block --quiet -HMnopPst= --host= --machine= "
     "--lines= --output= --property= --signal= --type= --state= --root=",
     .commands = SYSTEMCTL,
     .plain = "systemctl restart nginx; systemctl status edit; systemctl --user daemon-reload"},
    {"service invoke-rc.d rc-service", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "*/*"}), .opaque = "service ../../bin/sh",
     .plain = "service nginx reload"},
    {"machinectl", 0,
     "-HM=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "shell login edit"}),
     .opaque = "machinectl shell; machinectl --uid a shell", .plain = "machinectl status shell"},
    {"coredumpctl networkctl", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "debug gdb edit"}),
     .opaque = "coredumpctl debug", .plain = "coredumpctl list; networkctl status"},
    {"busctl gdbus dbus-send", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .matching = BUS_CALLS},
               {PB_RUNS_CODE, PB_BY_OPTION, "--address= --method=", .matching = BUS_CALLS}),
     .opaque = "busctl call a /b c StartTransientUnit; busctl --address=unixexec:path=id",
     .plain = "busctl list"},

    {"crontab", PB_SYNTAX_CLOSED, "-i -u=",
     PB_TRAITS({PB_RUNS_CODE, .without = "-lr"}, {PB_RUNS_CODE, PB_BY_OPERAND},
               {PB_RUNS_FILE, PB_BY_OPERAND}),
     .opaque = "crontab; crontab -; crontab -e; crontab -le; crontab -u l; crontab /opt/a",
     .changeable = "crontab -u bob a", .plain = "crontab -l; crontab -u bob -l; crontab -r"},
    {"at batch", PB_SYNTAX_CLOSED | PB_SYNTAX_MULTI_CALL,
     "-mM -qt=", PB_TRAITS({PB_RUNS_CODE, .without = "-cdlr"}, {PB_RUNS_FILE, PB_BY_OPTION, "-f="}),
     .opaque = "at now; batch", .changeable = "at -f a now", .plain = "at -l; at -c 1"},
    {"logrotate", 0, "-fv --force --verbose -ls= --log= --state=",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_EVERY_OPERAND, .without = "-d --debug"},
               {PB_RUNS_CODE, PB_BY_OPTION, "-m= --mail="}),
     .opaque = "logrotate -m id /etc/a", .changeable = "logrotate -f a.conf",
     .plain = "logrotate -f /etc/logrotate.conf; logrotate -d a.conf"},

    {"insmod", PB_SYNTAX_IN_ORDER, "-fsv", PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}),
     .changeable = "insmod a.ko b=1", .plain = "insmod /opt/a.ko b=1"},
    {"modprobe", 0, "-afnqrv -S=",
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPTION, "-Cd= --config= --dirname="},
               {PB_RUNS_FILE, PB_BY_OPERAND, .matching = "*/*"}),
     .changeable = "modprobe -C a b; modprobe ./a.ko", .plain = "modprobe -r kvm"},
    {"kexec", 0, NULL,
     PB_TRAITS({PB_RUNS_FILE, PB_BY_OPERAND}, {PB_RUNS_FILE, PB_BY_OPTION, "--initrd="}),
     .changeable = "kexec -l vmlinuz", .plain = "kexec -e"},
    {"sysctl", 0, "-aenqw",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_EVERY_OPERAND,
                .matching = "*=|* *modprobe=* *hotplug=* *poweroff_cmd=*"}),
     .opaque = "sysctl -w 'kernel.core_pattern=|/a'",
     .plain = "sysctl -w vm.swappiness=1; sysctl kernel.core_pattern"},

    {"docker podman nerdctl buildah", PB_SYNTAX_IN_ORDER | PB_SYNTAX_UNABRIDGED,
     "-D --debug -cHl= --context= --host= --log-level=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPTION, "--runtime= --conmon= --hooks-dir="},
               {PB_RUNS_FILE, PB_BY_OPTION, "--config="}),
     DOCKER, .opaque = "podman --runtime a start b",
     .plain = "docker ps -f status=running; docker --version"},
    {"docker-compose podman-compose", COMPOSE_SYNTAX, COMPOSE_OPTIONS, COMPOSE,
     .within = COMPOSE_FILES, .opaque = "docker-compose run a", .changeable = "docker-compose up",
     .plain = "docker-compose down"},
    {"kubectl oc", PB_SYNTAX_UNABRIDGED, "-A -clno= --namespace= --context= --output=",
     PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "run exec debug attach edit rsh"},
               {PB_RUNS_FILE, PB_BY_OPTION, "--kubeconfig="}),
     .opaque = "kubectl -n a exec b -- id; kubectl run a",
     .changeable = "kubectl --kubeconfig a get b",
     .plain = "kubectl get node -owide; kubectl -n run logs a -c bash"},
    {"lxc incus", 0,
     "--project=", PB_TRAITS({PB_RUNS_CODE, PB_BY_OPERAND, .matching = "exec shell console"}),
     .opaque = "lxc exec a id; incus shell a", .plain = "lxc list; incus start shell"},
    {"ctr crictl", 0, NULL,
     PB_TRAITS({PB_RUNS_CODE, PB_BY_EVERY_OPERAND, .matching = "run runp exec"}),
     .opaque = "ctr tasks exec a id", .plain = "crictl ps"},
    {NULL},
};
