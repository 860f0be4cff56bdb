package pending

import (
	"strings"

	"stateguard/pending/props"
)

const kubernetes = "kubernetes"

// truthfulKubernetes switches off the settings under which the provider answers without its cluster.
func truthfulKubernetes(config props.Value) (props.Value, error) {
	if !config.Field("renderYamlToDirectory").IsEmpty() {
		return config, plainError("its provider renders YAML files, and cannot say what was written")
	}
	// They are set rather than removed, because the environment can also switch them on.
	return config.With("deleteUnreachable", props.String("false")).With("skipUpdateUnreachable", props.String("false")), nil
}

// otherManager says why an object is not Pulumi's, if the cluster shows that Pulumi never wrote to it.
func otherManager(inputs, outputs props.Value) string {
	managers := outputs.At("metadata.managedFields.manager").Each()
	own := inputs.At("metadata.annotations").Field("pulumi.com/patchFieldManager").Text()
	// An object with nothing but a name has no fields to manage, and only controllers may be listed.
	if len(managers) == 0 || len(inputs.Without("apiVersion", "kind", "metadata").Keys()) == 0 {
		return ""
	}
	for _, manager := range managers {
		if strings.Contains(manager.Text(), "pulumi") || manager.Text() == own {
			return ""
		}
	}
	return "the cluster shows that Pulumi never wrote to it"
}

// withFieldManager records the field manager that the create used. A read draws a new one at random, and
// the next update would then conflict with the create's own fields.
func withFieldManager(outputs props.Value) props.Value {
	for _, fields := range outputs.At("metadata.managedFields").Items() {
		manager := fields.Field("manager")
		if strings.HasPrefix(manager.Text(), "pulumi-kubernetes") && fields.Field("operation").Text() == "Apply" {
			return outputs.With("__fieldManager", manager)
		}
	}
	return outputs
}
