package cpu

import (
	"fmt"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// library is the one release of OpenVINO whose C API and IR this package is written against.
const library = "libopenvino_c.so.2600"

// Handles to OpenVINO's objects.
type (
	ovCore     uintptr
	ovModel    uintptr
	ovCompiled uintptr
	ovRequest  uintptr
	ovTensor   uintptr
	ovStatus   int32
)

// Values of ov_element_type_e.
const (
	ovF32 = 4
	ovI32 = 9
	ovU8  = 16
)

// ov holds the C API. An ov_shape_t is passed as its two fields, which the ABI places as it would the struct.
var ov struct {
	createCore    func(*ovCore) ovStatus
	setProperty   func(c ovCore, device, key, value string, end uintptr) ovStatus
	getProperty   func(c ovCore, device, key string, value **byte) ovStatus
	readModel     func(c ovCore, xml string, length uintptr, weights ovTensor, m *ovModel) ovStatus
	freeModel     func(ovModel)
	compile       func(c ovCore, m ovModel, device string, properties uintptr, out *ovCompiled) ovStatus
	compileFile   func(c ovCore, path, device string, arguments uintptr, out *ovCompiled, key, value string) ovStatus
	freeCompiled  func(ovCompiled)
	createRequest func(ovCompiled, *ovRequest) ovStatus
	input         func(r ovRequest, index uintptr, t *ovTensor) ovStatus
	output        func(r ovRequest, index uintptr, t *ovTensor) ovStatus
	setInput      func(r ovRequest, index uintptr, t ovTensor) ovStatus
	setOutput     func(r ovRequest, index uintptr, t ovTensor) ovStatus
	wrapTensor    func(elementType int32, rank int64, dims *int64, memory *byte, t *ovTensor) ovStatus
	start         func(ovRequest) ovStatus
	wait          func(ovRequest) ovStatus
	freeRequest   func(ovRequest)
	createTensor  func(elementType int32, rank int64, dims *int64, t *ovTensor) ovStatus
	setShape      func(t ovTensor, rank int64, dims *int64) ovStatus
	data          func(ovTensor, *unsafe.Pointer) ovStatus
	byteSize      func(ovTensor, *uintptr) ovStatus
	freeTensor    func(ovTensor)
	lastError     func() string
	free          func(*byte)
}

// load opens OpenVINO at run time, so that a machine that only uses its GPU needs no copy.
var load = sync.OnceValue(func() error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW)
	if err != nil {
		return fmt.Errorf("cannot load OpenVINO: %w", err)
	}
	for name, function := range map[string]any{
		"ov_core_create":                              &ov.createCore,
		"ov_core_set_property":                        &ov.setProperty,
		"ov_core_get_property":                        &ov.getProperty,
		"ov_core_read_model_from_memory_buffer":       &ov.readModel,
		"ov_model_free":                               &ov.freeModel,
		"ov_core_compile_model":                       &ov.compile,
		"ov_core_compile_model_from_file":             &ov.compileFile,
		"ov_compiled_model_free":                      &ov.freeCompiled,
		"ov_compiled_model_create_infer_request":      &ov.createRequest,
		"ov_infer_request_get_input_tensor_by_index":  &ov.input,
		"ov_infer_request_get_output_tensor_by_index": &ov.output,
		"ov_infer_request_set_input_tensor_by_index":  &ov.setInput,
		"ov_infer_request_set_output_tensor_by_index": &ov.setOutput,
		"ov_tensor_create_from_host_ptr":              &ov.wrapTensor,
		"ov_infer_request_start_async":                &ov.start,
		"ov_infer_request_wait":                       &ov.wait,
		"ov_infer_request_free":                       &ov.freeRequest,
		"ov_tensor_create":                            &ov.createTensor,
		"ov_tensor_set_shape":                         &ov.setShape,
		"ov_tensor_data":                              &ov.data,
		"ov_tensor_get_byte_size":                     &ov.byteSize,
		"ov_tensor_free":                              &ov.freeTensor,
		"ov_get_last_err_msg":                         &ov.lastError,
		"ov_free":                                     &ov.free,
	} {
		purego.RegisterLibFunc(function, handle, name)
	}
	return nil
})

func (s ovStatus) err() error {
	if s == 0 {
		return nil
	}
	return fmt.Errorf("OpenVINO failed with status %d: %s", s, strings.Join(strings.Fields(ov.lastError()), " "))
}

// run computes the request. The blocking call would tie a stream to whichever thread Go lends; this takes any that is free.
func (r ovRequest) run() error {
	if err := ov.start(r).err(); err != nil {
		return err
	}
	return ov.wait(r).err()
}

// bytes views the tensor's memory, which OpenVINO owns.
func (t ovTensor) bytes() ([]byte, error) {
	var data unsafe.Pointer
	var size uintptr
	if err := ov.data(t, &data).err(); err != nil {
		return nil, err
	}
	err := ov.byteSize(t, &size).err()
	return unsafe.Slice((*byte)(data), size), err
}

// compile turns a model in OpenVINO's IR into code for this processor.
func (c ovCore) compile(m *model) (compiled ovCompiled, err error) {
	var weights ovTensor
	size := int64(m.size) + 1
	if err := ov.createTensor(ovU8, 1, &size, &weights).err(); err != nil {
		return 0, err
	}
	defer ov.freeTensor(weights)
	memory, err := weights.bytes()
	if err != nil {
		return 0, err
	}
	if err := m.writeWeights(memory); err != nil {
		return 0, err
	}
	var read ovModel
	xml := m.xml()
	if err := ov.readModel(c, xml, uintptr(len(xml)), weights, &read).err(); err != nil {
		return 0, err
	}
	defer ov.freeModel(read)
	err = ov.compile(c, read, "CPU", 0, &compiled).err()
	return compiled, err
}

// compileFile maps the blob that cacheDir has for a model's file, or else compiles the model and leaves its blob there.
func (c ovCore) compileFile(path, cacheDir string) (compiled ovCompiled, err error) {
	err = ov.compileFile(c, path, "CPU", 2, &compiled, "CACHE_DIR", cacheDir).err()
	return compiled, err
}
